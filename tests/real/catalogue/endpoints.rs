//! The endpoints, healthy and faulty.

use byoo_contract::Provider::{self, AzureMonitor, OtelCollector, Prometheus, ServiceNow, Splunk};
use byoo_contract::Signal::{self, Logs, Metrics, Traces};

use super::store::Flaw;

/// A store with a flaw, behind nginx.
#[derive(Clone, Copy)]
pub struct Endpoint {
    pub name: &'static str,
    pub provider: Provider,
    pub signal: Signal,
    /// Whether the Collector is expected to deliver everything. The test confirms it.
    pub delivers: bool,
    /// Directives for nginx's `server`, in which `STORE` is the store's address.
    pub nginx: &'static str,
    /// Without a limit of its own, nginx's is 1 MiB.
    pub lifts_size_limit: bool,
    pub flaw: Flaw,
    pub tls: Option<Tls>,
    /// Whether the embedded exporters must do as the Collector does.
    pub binds_embedded: bool,
}

/// The names of certificates that `certificates` makes.
#[derive(Clone, Copy)]
pub struct Tls {
    pub server: &'static str,
    pub trusted: &'static str,
    pub client: Option<&'static str>,
}

const fn to(provider: Provider, signal: Signal) -> Endpoint {
    Endpoint {
        name: "",
        provider,
        signal,
        delivers: true,
        nginx: "",
        lifts_size_limit: true,
        flaw: Flaw::None,
        tls: None,
        binds_embedded: false,
    }
}

impl Endpoint {
    fn delivers(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    fn loses(self, name: &'static str) -> Self {
        Self { name, delivers: false, ..self }
    }

    fn nginx(self, nginx: &'static str) -> Self {
        Self { nginx, ..self }
    }

    fn nginx_default(self) -> Self {
        Self { lifts_size_limit: false, ..self }
    }

    fn flaw(self, flaw: Flaw) -> Self {
        Self { flaw, ..self }
    }

    fn tls(
        self,
        server: &'static str,
        trusted: &'static str,
        client: Option<&'static str>,
    ) -> Self {
        Self { tls: Some(Tls { server, trusted, client }), ..self }
    }

    fn embedded_too(self) -> Self {
        Self { binds_embedded: true, ..self }
    }
}

pub fn all() -> Vec<Endpoint> {
    [sizes(), statuses(), redirects(), handshakes()].concat()
}

const OTLP: Endpoint = to(OtelCollector, Metrics);
const WRITE: Endpoint = to(Prometheus, Metrics);

fn sizes() -> Vec<Endpoint> {
    let (logs, spans) = (to(OtelCollector, Logs), to(OtelCollector, Traces));
    let grpc = to(ServiceNow, Traces).tls("server", "ca", None);
    vec![
        logs.flaw(Flaw::StallsPast(1 << 20)).loses("stalls-on-large"),
        logs.delivers("logs"),
        OTLP.nginx_default().delivers("points-under-1mib"),
        spans.nginx_default().loses("spans-past-1mib"),
        to(Splunk, Logs).nginx_default().loses("hec-past-1mib"),
        to(Splunk, Logs).nginx_default().nginx("client_max_body_size 3m;").delivers("hec-3mib"),
        logs.flaw(Flaw::RefusesPast(4 << 20)).loses("4mib-decompressed"),
        grpc.delivers("grpc"),
        grpc.flaw(Flaw::RefusesPast(4 << 20)).loses("grpc-4mib"),
    ]
}

fn statuses() -> Vec<Endpoint> {
    let every_fourth = |status| Flaw::Status { status, every: 4 };
    // The store's 418 has nginx close the connection with no reply.
    let reset =
        "proxy_intercept_errors on; error_page 418 = @reset; location @reset { return 444; }";
    vec![
        OTLP.flaw(every_fourth(500)).loses("otlp-500"),
        OTLP.flaw(every_fourth(429)).delivers("otlp-429"),
        OTLP.flaw(every_fourth(502)).delivers("otlp-502"),
        OTLP.flaw(every_fourth(418)).nginx(reset).delivers("otlp-reset"),
        WRITE.flaw(every_fourth(429)).loses("write-429"),
        WRITE.flaw(every_fourth(500)).delivers("write-500"),
        to(Splunk, Logs).flaw(Flaw::Once(500)).delivers("hec-500"),
        to(AzureMonitor, Traces).flaw(Flaw::Once(502)).loses("azure-502"),
        to(AzureMonitor, Traces).flaw(Flaw::Once(503)).delivers("azure-503"),
        OTLP.flaw(Flaw::Slow)
            .nginx("limit_conn at_once 1; limit_conn_status 500;")
            .loses("one-at-once-500"),
        OTLP.flaw(Flaw::Slow).nginx("limit_conn at_once 2;").delivers("two-at-once-503"),
        OTLP.nginx("keepalive_timeout 500ms; keepalive_requests 2;").delivers("short-keep-alive"),
        OTLP.nginx("return 401;").loses("unauthorized"),
        OTLP.nginx("if ($http_content_encoding) { return 415; }").loses("no-gzip"),
        OTLP.nginx("return 200;").loses("black-hole"),
        OTLP.flaw(Flaw::DropsSilently).loses("drops-silently"),
        OTLP.flaw(Flaw::Declines).loses("partial-success"),
    ]
}

fn redirects() -> Vec<Endpoint> {
    let moved = |to| OTLP.nginx(to).embedded_too();
    vec![
        moved("location /v1 { return 307 /moved$uri; }").delivers("307"),
        moved("location /v1 { return 308 /moved$uri; }").delivers("308"),
        moved("location /v1 { return 301 /moved$uri; }").loses("301"),
        moved("location /v1 { return 302 /moved$uri; }").loses("302"),
        moved("location /v1 { return 307 $uri; }").loses("307-loop"),
        OTLP.nginx("location /v1 { return 307 http://STORE$uri; }").delivers("307-elsewhere"),
    ]
}

fn handshakes() -> Vec<Endpoint> {
    let tls = |server, trusted, client| WRITE.tls(server, trusted, client).embedded_too();
    let mutual = "ssl_verify_client on; ssl_client_certificate ca.crt;";
    let cbc = "ssl_protocols TLSv1.2; ssl_ciphers ECDHE-ECDSA-AES128-SHA;";
    vec![
        tls("server", "ca", None).delivers("private-ca"),
        tls("self-signed", "self-signed", None).delivers("self-signed"),
        tls("server", "ca", Some("version-1")).nginx(mutual).delivers("version-1-client"),
        tls("p521", "ca-p521", None).nginx("ssl_protocols TLSv1.2;").delivers("p521-tls12"),
        tls("p521", "ca-p521", Some("client-p521"))
            .nginx("ssl_protocols TLSv1.3; ssl_ecdh_curve secp521r1; ssl_verify_client on; ssl_client_certificate ca-p521.crt;")
            .delivers("p521-throughout"),
        WRITE.tls("server", "ca", None).nginx(cbc).delivers("cbc"),
        tls("self-signed", "ca", None).loses("untrusted"),
        tls("other-name", "ca", None).loses("other-name"),
        tls("server", "ca", None).nginx(mutual).loses("no-client-certificate"),
    ]
}
