//! Reads where and how one exporter sends one signal.

use std::collections::{BTreeMap, BTreeSet};

use base64::prelude::{BASE64_STANDARD, Engine};
use byoo_contract::Signal;
use serde_json::Value;
use url::Url;

use crate::backend::{Backend, ExporterSettings, Format, Route};
use crate::pipelines::Flow;
use crate::stand_ins::{StandIns, names_a_credential};
use crate::tree::{entries, flag, parse_url, strings, text, type_of};

/// Exporters set these themselves, whatever the config says.
const OWN_HEADERS: [&str; 4] = ["content-encoding", "content-type", "host", "user-agent"];
const AZURE_GLOBAL: &str = "https://dc.services.visualstudio.com";

/// One exporter of a config whose references have been resolved.
pub struct Exporter<'a> {
    pub id: &'a str,
    pub config: &'a Value,
    pub stand_ins: &'a StandIns,
}

impl Exporter<'_> {
    /// A setting of its client, which newer releases keep under `http`.
    pub fn setting(&self, key: &str) -> &Value {
        let settings = &self.config["exporters"][self.id];
        settings["http"].get(key).unwrap_or(&settings[key])
    }

    fn format(&self) -> Option<Format> {
        Some(match type_of(self.id) {
            "otlp_http" | "otlphttp" => Format::OtlpHttp,
            "otlp" | "otlp_grpc" => Format::OtlpGrpc,
            "prometheus_remote_write" | "prometheusremotewrite" => Format::RemoteWrite,
            "splunk_hec" => Format::Hec,
            "datadog" => Format::Datadog,
            "azure_monitor" | "azuremonitor" => Format::AzureMonitor,
            _ => return None,
        })
    }

    /// Its endpoint for `signal`, or why no mock can stand there.
    pub fn backend(&self, signal: Signal, flow: &Flow) -> Result<Backend, String> {
        let format = self.format().ok_or("no mock receives from that type of exporter")?;
        self.require_readable(format)?;
        let url =
            self.url(format, signal).ok_or("its endpoint is not a host that a mock can take")?;
        let (host, port) =
            (url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or(443));
        if host == "[::1]" || host.starts_with("127.") && host != "127.0.0.1" {
            return Err("within the pod, mocks listen only on 127.0.0.1".into());
        }
        let tls = self.setting("tls");
        let route = Route {
            exporters: [self.id.into()].into(),
            path: url.path().into(),
            flow: flow.clone(),
            settings: self.settings(format),
        };
        let is_followed = format.provider().supports(signal);
        let mut backend = Backend {
            name: if format == Format::Datadog { host.into() } else { format!("{host}:{port}") },
            format,
            host: host.into(),
            port,
            has_tls: url.scheme() == "https",
            server_name: text(&tls["server_name_override"]),
            has_client_certificate: url.scheme() == "https" && text(&tls["cert_file"]).is_some(),
            skips_verification: flag(&tls["insecure_skip_verify"]) == Some(true),
            headers: BTreeMap::new(),
            credentials: BTreeSet::new(),
            routes: is_followed.then_some((signal, route)).into_iter().collect(),
            has_other_signals: !is_followed,
        };
        match format {
            Format::Datadog => backend.credentials.extend(text(&self.setting("api")["key"])),
            Format::AzureMonitor => backend.credentials.extend(self.azure("InstrumentationKey")),
            Format::OtlpHttp | Format::OtlpGrpc | Format::RemoteWrite | Format::Hec => {
                self.add_headers(&url, &mut backend)?;
            }
        }
        Ok(backend)
    }

    fn require_readable(&self, format: Format) -> Result<(), String> {
        let compression = text(self.setting("compression")).unwrap_or_default();
        let has_own_hosts =
            ["logs", "metrics", "traces"].map(|key| self.setting(key)["endpoint"].is_string());
        if ["lz4", "x-snappy-framed"].contains(&&*compression)
            || format == Format::OtlpGrpc && compression == "snappy"
        {
            Err(format!("no mock reads its {compression} compression"))
        } else if text(self.setting("protobuf_message")).is_some_and(|name| name.contains("v2")) {
            Err("no mock speaks remote write 2.0".into())
        } else if text(self.setting("proxy_url")).is_some() {
            Err("it has a proxy of its own".into())
        } else if flag(self.setting("log_data_enabled")) == Some(false) {
            Err("it is set to send only profiles".into())
        } else if flag(self.setting("export_raw")) == Some(true) {
            Err("raw events cannot be told apart".into())
        } else if format == Format::Datadog && has_own_hosts.contains(&true) {
            Err("it sends to hosts other than its site's".into())
        } else {
            Ok(())
        }
    }

    fn url(&self, format: Format, signal: Signal) -> Option<Url> {
        let (endpoint, name) = (text(self.setting("endpoint")), signal.lowercase());
        let with_scheme = |text: &String| parse_url(text).filter(|_| text.contains("://"));
        match format {
            Format::OtlpHttp => with_scheme(
                &text(self.setting(&format!("{name}_endpoint")))
                    .or_else(|| Some(format!("{}/v1/{name}", endpoint?.trim_end_matches('/'))))?,
            ),
            Format::OtlpGrpc => {
                let endpoint = endpoint?;
                let target = endpoint
                    .strip_prefix("dns:")
                    .map_or(&*endpoint, |rest| rest.trim_start_matches('/'));
                let scheme = if self.is_insecure() { "http" } else { "https" };
                parse_url(target)
                    .filter(|_| target.contains("://"))
                    .or_else(|| parse_url(&format!("{scheme}://{target}")))
            }
            Format::RemoteWrite => with_scheme(&endpoint?),
            Format::Hec => {
                let mut url = with_scheme(&endpoint?)?;
                if url.path() == "/" {
                    url.set_path("/services/collector");
                }
                Some(url)
            }
            Format::Datadog => {
                parse_url(&text(&self.setting("api")["site"]).unwrap_or("datadoghq.com".into()))
            }
            Format::AzureMonitor => {
                parse_url(&self.azure("IngestionEndpoint").unwrap_or(AZURE_GLOBAL.into()))
            }
        }
    }

    /// Whether its gRPC client does without TLS.
    pub fn is_insecure(&self) -> bool {
        let tls = self.setting("tls");
        flag(&tls["insecure"]) == Some(true) && text(&tls["ca_file"]).is_none()
    }

    /// A part of an Application Insights connection string.
    fn azure(&self, part: &str) -> Option<String> {
        let from_variable = self.stand_ins.variables.get("APPLICATIONINSIGHTS_CONNECTION_STRING");
        let Some(whole) =
            from_variable.cloned().or_else(|| text(self.setting("connection_string")))
        else {
            return text(self.setting("instrumentation_key"))
                .filter(|_| part == "InstrumentationKey");
        };
        whole
            .split(';')
            .find_map(|pair| Some(pair.trim().strip_prefix(part)?.strip_prefix('=')?.into()))
    }

    fn add_headers(&self, url: &Url, backend: &mut Backend) -> Result<(), String> {
        let headers = self.setting("headers");
        let listed = headers.as_array().into_iter().flatten();
        let listed = listed.filter_map(|pair| Some((text(&pair["name"])?, text(&pair["value"])?)));
        let mapped =
            entries(headers).filter_map(|(name, value)| Some((name.clone(), text(value)?)));
        let basic = |user: &str, password: &str| {
            (
                "authorization".to_owned(),
                format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}"))),
            )
        };
        // Each of these replaces an earlier header of its name.
        let mut all = Vec::new();
        if let Some(password) = url.password() {
            let decode = |text: &str| {
                let pair = format!("={}", text.replace('+', "%2B").replace('&', "%26"));
                url::form_urlencoded::parse(pair.as_bytes())
                    .map(|(_, value)| value)
                    .collect::<String>()
            };
            all.push(basic(&decode(url.username()), &decode(password)));
            backend.credentials.insert(password.into());
        }
        if let Some(token) = text(self.setting("token")) {
            all.push(("authorization".into(), format!("Splunk {token}")));
        }
        all.extend(listed.chain(mapped));
        if let Some(id) = text(&self.setting("auth")["authenticator"]) {
            let extension = &self.config["extensions"][&id];
            let read = |settings: &Value, key, file_key| {
                let file = text(&settings[file_key]).and_then(|path| self.stand_ins.text_of(&path));
                file.or_else(|| text(&settings[key])).unwrap_or_default()
            };
            match type_of(&id) {
                "basicauth" => {
                    let client = &extension["client_auth"];
                    let password = read(client, "password", "password_file");
                    all.push(basic(&read(client, "username", "username_file"), &password));
                    backend.credentials.insert(password);
                }
                "bearertokenauth" => {
                    let first = strings(&extension["tokens"]).next().map(String::from);
                    let token = first.unwrap_or_else(|| read(extension, "token", "filename"));
                    let scheme = extension["scheme"].as_str().unwrap_or("Bearer");
                    let header = text(&extension["header"]).unwrap_or("authorization".into());
                    all.push((header, format!("{scheme} {token}")));
                    backend.credentials.insert(token);
                }
                // Its values come from each caller's request, and the workload's have none.
                "headers_setter" => {}
                _ => return Err(format!("no mock knows the credential of `{id}`")),
            }
        }
        for (name, value) in all {
            let name = name.to_ascii_lowercase();
            if names_a_credential(&name) {
                backend.credentials.extend(value.split_whitespace().next_back().map(String::from));
            }
            if !OWN_HEADERS.contains(&&*name) {
                backend.headers.insert(name, value.trim().into());
            }
        }
        Ok(())
    }

    fn settings(&self, format: Format) -> ExporterSettings {
        let is_on = |value: &Value| flag(value) == Some(true);
        match format {
            Format::Hec => {
                let default = |key| Some((format!("com.splunk.{key}"), text(self.setting(key))?));
                let defaults = ["index", "source", "sourcetype"].into_iter().filter_map(default);
                ExporterSettings {
                    resource_defaults: defaults.collect(),
                    ..ExporterSettings::default()
                }
            }
            Format::RemoteWrite => {
                let labels = entries(self.setting("external_labels"));
                let strategy = text(self.setting("translation_strategy"));
                ExporterSettings {
                    namespace: text(self.setting("namespace")),
                    external_labels: labels
                        .filter_map(|(key, value)| Some((key.clone(), text(value)?)))
                        .collect(),
                    copies_resource: is_on(
                        &self.setting("resource_to_telemetry_conversion")["enabled"],
                    ),
                    omits_suffixes: strategy
                        .map_or(flag(self.setting("add_metric_suffixes")) == Some(false), |name| {
                            !name.ends_with("WithSuffixes")
                        }),
                    omits_scope: is_on(self.setting("disable_scope_info")),
                    omits_target_info: flag(&self.setting("target_info")["enabled"]) == Some(false),
                    ..ExporterSettings::default()
                }
            }
            Format::OtlpHttp | Format::OtlpGrpc | Format::Datadog | Format::AzureMonitor => {
                ExporterSettings::default()
            }
        }
    }
}
