//! An endpoint that a config sends to.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use byoo_contract::{Provider, Signal};

use crate::pipelines::Flow;
use crate::stand_ins::names_a_credential;
use crate::tree::parse_url;

/// How an exporter speaks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// OTLP over HTTP.
    OtlpHttp,
    /// OTLP over gRPC.
    OtlpGrpc,
    /// Prometheus remote write 1.0.
    RemoteWrite,
    /// Splunk's HTTP Event Collector.
    Hec,
    /// Datadog's intakes, under one site.
    Datadog,
    /// Application Insights' ingestion API.
    AzureMonitor,
}

impl Format {
    /// The provider whose data model it has.
    pub fn provider(self) -> Provider {
        match self {
            Self::OtlpHttp | Self::OtlpGrpc => Provider::OtelCollector,
            Self::RemoteWrite => Provider::Prometheus,
            Self::Hec => Provider::Splunk,
            Self::Datadog => Provider::Datadog,
            Self::AzureMonitor => Provider::AzureMonitor,
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OtlpHttp => "OTLP/HTTP",
            Self::OtlpGrpc => "OTLP/gRPC",
            Self::RemoteWrite => "remote write",
            Self::Hec => "HEC",
            Self::Datadog => "Datadog",
            Self::AzureMonitor => "Azure Monitor",
        })
    }
}

/// One endpoint. Exporters that send there in the same way share it.
#[derive(Clone, PartialEq, Eq)]
#[expect(clippy::struct_excessive_bools, reason = "each is independent of the others")]
pub struct Backend {
    /// Its host and port, and more if another has the same.
    pub name: String,
    /// How it is spoken to.
    pub format: Format,
    /// Its host, or a Datadog site.
    pub host: String,
    /// Its port.
    pub port: u16,
    /// Whether it speaks TLS.
    pub has_tls: bool,
    /// The name that its certificate must have, if that is not its host.
    pub server_name: Option<String>,
    /// Whether exporters show a client certificate.
    pub has_client_certificate: bool,
    /// Whether they take any certificate from it.
    pub skips_verification: bool,
    /// The headers that they send, credentials included, by their names in lower case.
    pub headers: BTreeMap<String, String>,
    /// The credentials among those, and the key of a vendor that has no header for it.
    pub credentials: BTreeSet<String>,
    /// What it gets of each signal that can be followed there.
    pub routes: BTreeMap<Signal, Route>,
    /// Whether it also gets a signal that cannot.
    pub has_other_signals: bool,
}

/// It leaves out the credentials.
impl fmt::Debug for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Backend").field("name", &self.name).finish_non_exhaustive()
    }
}

/// The way of one signal to one endpoint.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Route {
    /// The ids of its exporters.
    pub exporters: BTreeSet<String>,
    /// The path that they post to.
    pub path: String,
    /// What reaches them.
    pub flow: Flow,
    /// What the first of them is set to add.
    pub settings: ExporterSettings,
}

impl Route {
    /// Whether something on it could be meant to change what `provider` stores. An exporter with a
    /// format of its own has many settings that do.
    pub fn may_change(&self, provider: Provider) -> bool {
        self.flow.may_change() || self.exporters.len() > 1 || provider != Provider::OtelCollector
    }
}

/// The settings of an exporter that change what it sends.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[expect(clippy::struct_excessive_bools, reason = "each is a setting of its own")]
pub struct ExporterSettings {
    /// Splunk's `index`, `source` and `sourcetype`, under the attributes that would override them.
    pub resource_defaults: BTreeMap<String, String>,
    /// Remote write's prefix for each name.
    pub namespace: Option<String>,
    /// Its labels for each series.
    pub external_labels: BTreeMap<String, String>,
    /// Whether it copies each resource's attributes to its points.
    pub copies_resource: bool,
    /// Whether it leaves units and `_total` out of names.
    pub omits_suffixes: bool,
    /// Whether it leaves out the scope's labels.
    pub omits_scope: bool,
    /// Whether it leaves out `target_info`.
    pub omits_target_info: bool,
}

impl Backend {
    /// Its scheme, host and port.
    pub fn origin(&self) -> String {
        format!("{}://{}:{}", if self.has_tls { "https" } else { "http" }, self.host, self.port)
    }

    /// Whether anything that comes of the workload's items should reach it.
    pub fn is_fed(&self) -> bool {
        self.routes.values().any(|route| route.flow.is_fed())
    }

    /// Whether it is in the collector's own pod.
    pub fn is_local(&self) -> bool {
        ["localhost", "127.0.0.1", "0.0.0.0", "[::1]"].contains(&&*self.host)
    }

    /// Whether `endpoint`, as a tenant would register it, has its host and port.
    pub fn is_at(&self, endpoint: &str) -> bool {
        parse_url(endpoint).is_some_and(|url| {
            url.host_str() == Some(&self.host) && url.port_or_known_default() == Some(self.port)
        })
    }

    /// What it gets and how, in short lines that hold no credential.
    pub fn facts(&self) -> Vec<String> {
        let mut facts = Vec::new();
        for (signal, Route { path, flow, settings, .. }) in &self.routes {
            let (signal, path) = (signal.lowercase(), path.trim_end_matches('/'));
            let source = if flow.is_fed() { "" } else { " of other receivers" };
            facts.push(format!("{signal}{source} as {} to {}{path}", self.format, self.origin()));
            let named = settings.resource_defaults.iter().chain(&settings.external_labels);
            facts.extend(
                named.map(|(key, value)| {
                    format!("{}={value}", key.trim_start_matches("com.splunk."))
                }),
            );
            facts.extend(settings.namespace.iter().map(|name| format!("the namespace {name}")));
            let switches = [
                (settings.copies_resource, "resource attributes as labels"),
                (settings.omits_suffixes, "names without suffixes"),
                (settings.omits_scope, "no scope labels"),
                (settings.omits_target_info, "no target_info"),
            ];
            facts.extend(
                switches.iter().filter(|(is_on, _)| *is_on).map(|(_, fact)| (*fact).to_owned()),
            );
        }
        facts.extend(self.headers.iter().map(|(name, value)| {
            if names_a_credential(name) {
                format!("the header {name}")
            } else {
                format!("the header {name}: {value}")
            }
        }));
        facts.extend(self.has_client_certificate.then(|| "a client certificate".into()));
        facts.extend(self.skips_verification.then(|| "no check of its certificate".into()));
        facts
    }

    /// Takes in the routes of `other`, if one server with one account would get both.
    pub(crate) fn absorb(&mut self, other: &Self) -> bool {
        let is_same_path = |(signal, route): (&Signal, &Route)| {
            self.routes.get(signal).is_none_or(|own| own.path == route.path)
        };
        if (self.format, self.origin()) != (other.format, other.origin())
            || (&self.headers, &self.credentials) != (&other.headers, &other.credentials)
            || self.has_client_certificate != other.has_client_certificate
            || !other.routes.iter().all(is_same_path)
        {
            return false;
        }
        for (signal, route) in &other.routes {
            let own = self.routes.entry(*signal).or_insert_with(|| route.clone());
            own.exporters.extend(route.exporters.iter().cloned());
            own.flow.join(&route.flow);
        }
        self.skips_verification |= other.skips_verification;
        self.has_other_signals |= other.has_other_signals;
        true
    }
}
