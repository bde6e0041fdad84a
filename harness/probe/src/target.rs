//! An endpoint as a tenant registers it, and the URLs that BYOO derives from that.

use std::str::FromStr;

use byoo_contract::screening::check_endpoint;
use byoo_contract::{Provider, SecretValue, Signal};
use byoo_subject::Secrets;
use byoo_wire::datadog::{LOGS_PATH, SERIES_PATH, TRACES_PATH};
use byoo_wire::otlp;
use url::Url;

use crate::credential;
use crate::protocol::Protocol;

/// The values that registration takes, and how to reach a server that is not yet public.
#[derive(Debug, Clone)]
pub struct Target {
    /// The provider.
    pub provider: Provider,
    /// A URL, or for Datadog a site, or for ServiceNow a host and port.
    pub endpoint: String,
    /// The signals to probe.
    pub signals: Vec<Signal>,
    /// The credential.
    pub secret: SecretValue,
    /// An authority to trust if those that BYOO would trust are not enough.
    pub ca_pem: Option<String>,
    /// The hosts whose requests go elsewhere.
    pub connect_to: Vec<Redirection>,
    /// Other origins to which a redirect may take the credential.
    pub allow_redirect: Vec<Url>,
}

/// `HOST=URL`: requests for the host go to the URL, with their path added to its own.
#[derive(Debug, Clone)]
pub struct Redirection {
    /// The host.
    pub host: String,
    to: Url,
}

impl FromStr for Redirection {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let read = |(host, to): (&str, &str)| {
            Some(Self { host: host.trim().to_ascii_lowercase(), to: http_url(to.trim())? })
        };
        text.split_once('=').and_then(read).ok_or("expected HOST=URL, with an http or https URL")
    }
}

impl Target {
    /// An endpoint for all the signals that `provider` takes.
    pub fn new(provider: Provider, endpoint: &str, secret: SecretValue) -> Self {
        let (endpoint, signals) = (endpoint.trim().into(), provider.signals().into());
        Self {
            provider,
            endpoint,
            signals,
            secret,
            ca_pem: None,
            connect_to: Vec::new(),
            allow_redirect: Vec::new(),
        }
    }

    /// The hosts that BYOO sends to. There are none if the endpoint is malformed.
    pub fn hosts(&self) -> Vec<String> {
        let urls = self.provider.signals().iter().filter_map(|&signal| self.url(signal).ok());
        let mut hosts: Vec<_> = urls.filter_map(|url| url.host_str().map(String::from)).collect();
        hosts.dedup();
        hosts
    }

    /// The same provider at a host that does not exist.
    pub(crate) fn stand_in(&self) -> Self {
        let endpoint = match self.protocol() {
            Protocol::Datadog => "stand-in.test",
            Protocol::OtlpGrpc => "stand-in.test:443",
            Protocol::OtlpHttp | Protocol::RemoteWrite | Protocol::Hec | Protocol::Azure => {
                "https://stand-in.test/"
            }
        };
        Self::new(self.provider, endpoint, self.secret.clone())
    }

    pub(crate) fn protocol(&self) -> Protocol {
        Protocol::of(self.provider)
    }

    /// Whether the secret has a place for a private authority.
    pub(crate) fn secret_can_hold_ca(&self, signal: Signal) -> bool {
        self.protocol() == Protocol::RemoteWrite
            || (self.provider, signal) == (Provider::Kratos, Signal::Traces)
    }

    /// Where BYOO sends `signal`, or why it could not send it anywhere.
    pub(crate) fn url(&self, signal: Signal) -> Result<Url, String> {
        let endpoint = &self.endpoint;
        check_endpoint(self.provider, endpoint).map_err(|refusal| refusal.to_string())?;
        let parse = |url: &str| {
            http_url(url)
                .ok_or_else(|| "it is not a URL that starts with https:// or http://".into())
        };
        match self.protocol() {
            Protocol::Datadog if endpoint.contains(['/', '?', '@']) => {
                Err("a Datadog site is a bare domain, such as datadoghq.eu: no scheme or path"
                    .into())
            }
            Protocol::Datadog => parse(&match signal {
                Signal::Logs => format!("https://http-intake.logs.{endpoint}{LOGS_PATH}"),
                Signal::Metrics => format!("https://api.{endpoint}{SERIES_PATH}"),
                Signal::Traces => format!("https://trace.agent.{endpoint}{TRACES_PATH}"),
            }),
            Protocol::OtlpGrpc => {
                // The exporter ignores a scheme, and always uses TLS.
                let address = endpoint.split_once("://").map_or(endpoint.as_str(), |parts| parts.1);
                match address.rsplit_once(':').map(|(_, port)| port.parse::<u16>()) {
                    Some(Ok(_)) => parse(&format!("https://{address}{}", otlp::grpc_path(signal))),
                    _ => Err("a gRPC endpoint is host:port, with no path".into()),
                }
            }
            Protocol::OtlpHttp if self.provider != Provider::Kratos => {
                parse(&format!("{}{}", endpoint.trim_end_matches('/'), otlp::http_path(signal)))
            }
            Protocol::Azure => parse(endpoint).map(|url| below(url, "/v2.1/track")),
            Protocol::Hec => parse(endpoint)
                .map(|url| if url.path() == "/" { below(url, "/services/collector") } else { url }),
            Protocol::OtlpHttp | Protocol::RemoteWrite => parse(endpoint),
        }
    }

    /// Where the probe sends a request for `url`.
    pub(crate) fn route(&self, url: &Url) -> Url {
        match self.connect_to.iter().find(|redirection| url.host_str() == Some(&redirection.host)) {
            Some(redirection) => {
                let mut routed = below(redirection.to.clone(), url.path());
                routed.set_query(url.query());
                routed
            }
            None => url.clone(),
        }
    }

    /// Where a redirect to `url` goes, if the user has named its origin.
    pub(crate) fn admit(&self, url: &Url) -> Option<Url> {
        let own = self.provider.signals().iter().filter_map(|&signal| self.url(signal).ok());
        let given =
            self.connect_to.iter().map(|redirection| &redirection.to).chain(&self.allow_redirect);
        own.chain(given.cloned())
            .any(|named| named.origin() == url.origin())
            .then(|| self.route(url))
    }

    /// The likely mistake in an endpoint at which nothing was found.
    pub(crate) fn likely_mistake(&self) -> Option<String> {
        let endpoint = self.endpoint.trim_end_matches('/');
        let added: &[&str] = match self.protocol() {
            Protocol::OtlpHttp if self.provider != Provider::Kratos => {
                &["/v1/logs", "/v1/metrics", "/v1/traces", "/v1"]
            }
            Protocol::Azure => &["/v2.1/track", "/v2/track"],
            Protocol::OtlpHttp
            | Protocol::OtlpGrpc
            | Protocol::RemoteWrite
            | Protocol::Hec
            | Protocol::Datadog => &[],
        };
        let subdomains = ["api.", "app.", "http-intake.logs.", "trace.agent."];
        if let Some(path) = added.iter().find(|path| endpoint.ends_with(*path)) {
            Some(format!("BYOO adds the path itself, so leave out `{path}`"))
        } else if self.protocol() == Protocol::Datadog {
            let subdomain = subdomains.into_iter().find(|prefix| endpoint.starts_with(prefix))?;
            Some(format!("BYOO adds each host's name itself, so leave out `{subdomain}`"))
        } else {
            None
        }
    }
}

pub fn http_url(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

/// `url` with `path` added to its own.
pub fn below(mut url: Url, path: &str) -> Url {
    url.set_path(&format!("{}{path}", url.path().trim_end_matches('/')));
    url
}

/// Has `secrets` hide the parts of `url` that [`shown`] leaves out, should a server echo them.
pub fn hide_in(url: &Url, secrets: &mut Secrets) {
    let decoded = url.query_pairs().map(|(_, value)| value.into_owned());
    let login = url.password().map(|password| credential::basic(url.username(), password));
    let parts = url.query().into_iter().chain(url.password()).map(String::from);
    // A short value, such as the 1 in `v=1`, is no credential and is in every other word.
    for part in parts.chain(login).chain(decoded.filter(|value| value.len() >= 8)) {
        secrets.add(&SecretValue::Text(part));
    }
}

/// A URL or site without the parts that can hold a credential.
pub fn shown(url: &str) -> String {
    let (scheme, rest) = url.split_at(url.find("://").map_or(0, |at| at + 3));
    let (rest, query) = rest.split_once('?').map_or((rest, ""), |(rest, _)| (rest, "?…"));
    format!("{scheme}{}{query}", rest.rsplit('@').next().unwrap_or_default())
}
