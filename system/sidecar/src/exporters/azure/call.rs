//! What a span's semantic conventions say about the call that it records.

use std::borrow::Cow;

use byoo_wire::otlp::proto::span::SpanKind;
use byoo_wire::otlp::proto::status::StatusCode;

use crate::exporters::translate::{Attributes, Span, Value};

/// The fields of a Request or RemoteDependency that depend on the protocol.
#[derive(Default)]
pub struct Call<'a> {
    pub name: Cow<'a, str>,
    pub code: i64,
    pub success: bool,
    /// The other end.
    pub peer: Cow<'a, str>,
    /// The URL or statement.
    pub detail: Cow<'a, str>,
    /// The kind of dependency.
    pub system: Cow<'a, str>,
}

#[derive(Clone, Copy)]
enum Protocol {
    Rpc,
    Http,
    Database,
    Messaging,
}

impl<'a> Call<'a> {
    /// Starts with what holds in both directions. Also gives the attribute that marks the protocol.
    fn new(span: &Span<'a>) -> (Self, Option<(Protocol, Cow<'a, str>)>) {
        let markers = [
            (Protocol::Rpc, "rpc.system"),
            (Protocol::Http, "http.request.method"),
            (Protocol::Database, "db.system.name"),
            (Protocol::Messaging, "messaging.system"),
        ];
        let marked = |(protocol, key)| Some((protocol, span.attributes.get(key)?.text()));
        let protocol = markers.into_iter().find_map(marked);
        let (mut code, mut success) = (span.status as i64, span.status != StatusCode::Error);
        match protocol {
            Some((Protocol::Rpc, _)) => {
                code = number(&span.attributes, "rpc.grpc.status_code").unwrap_or_default();
            }
            Some((Protocol::Http, _)) => {
                if let Some(status) = number(&span.attributes, "http.response.status_code") {
                    (code, success) = (status, (100..400).contains(&status));
                }
            }
            _ => {}
        }
        (Self { name: span.name.into(), code, success, ..Self::default() }, protocol)
    }

    /// A server's or consumer's span.
    pub fn incoming(span: &Span<'a>) -> Self {
        let (mut call, protocol) = Self::new(span);
        let attributes = &span.attributes;
        let server = || peer(attributes, "server.address", "server.port");
        match protocol {
            Some((Protocol::Http, method)) => {
                let route = attributes.text("http.route").map(|route| with_prefix('/', route));
                call.name = format!("{method} {}", route.unwrap_or(call.name)).into();
                call.peer = address(attributes, "client.address");
                let built =
                    attributes.text("server.address").and_then(|_| url(attributes, &server()));
                call.detail = built.or_else(|| attributes.text("url.full")).unwrap_or_default();
            }
            Some((Protocol::Rpc, system)) => {
                call.name = format!("{system} {}", span.name).into();
                call.detail.clone_from(&call.name);
                call.peer = server();
            }
            Some((Protocol::Messaging, _)) => call.peer = server(),
            Some((Protocol::Database, _)) | None => {}
        }
        call
    }

    /// Any other span.
    pub fn outgoing(span: &Span<'a>) -> Self {
        let (mut call, protocol) = Self::new(span);
        let attributes = &span.attributes;
        if let Some((protocol, marker)) = protocol {
            // The Collector takes a dependency's target from `client.*`, not `server.*`.
            call.peer = peer(attributes, "client.address", "client.port");
            call.system = marker;
            match protocol {
                Protocol::Http => call.describe_request(attributes),
                Protocol::Rpc => call.detail = span.name.into(),
                Protocol::Database => {
                    let statement = attributes.text("db.query.text");
                    let statement = statement.or_else(|| attributes.text("db.operation.name"));
                    call.detail = statement.unwrap_or_default();
                }
                Protocol::Messaging => {}
            }
        }
        if matches!(span.kind, SpanKind::Internal | SpanKind::Unspecified) {
            call.system = "InProc".into();
        }
        call
    }

    fn describe_request(&mut self, attributes: &Attributes<'a>) {
        let method = std::mem::replace(&mut self.system, "HTTP".into());
        self.name = match attributes.text("http.route") {
            Some(route) => format!("{method} {route}").into(),
            None => method,
        };
        let has = |key| attributes.text(key).is_some();
        let located = has("client.address") || (has("network.peer.address") && has("client.port"));
        if let Some(full) = attributes.text("url.full") {
            self.peer = authority(&full).to_owned().into();
            self.detail = full;
        } else if let Some(built) = url(attributes, &self.peer).filter(|_| located) {
            self.detail = built;
        } else {
            self.peer = "".into();
        }
    }
}

fn number(attributes: &Attributes<'_>, key: &str) -> Option<i64> {
    attributes.get(key).and_then(Value::integer).filter(|number| *number != 0)
}

/// The address in `key`, or else that of the network peer.
fn address<'a>(attributes: &Attributes<'a>, key: &str) -> Cow<'a, str> {
    attributes.text(key).or_else(|| attributes.text("network.peer.address")).unwrap_or_default()
}

fn peer<'a>(attributes: &Attributes<'a>, address_key: &str, port_key: &str) -> Cow<'a, str> {
    match (address(attributes, address_key), number(attributes, port_key)) {
        (address, Some(port)) => format!("{address}:{port}").into(),
        (address, None) => address,
    }
}

fn url<'a>(attributes: &Attributes<'a>, authority: &str) -> Option<Cow<'a, str>> {
    let scheme = attributes.text("url.scheme")?;
    let path = with_prefix('/', attributes.text("url.path")?);
    let query = attributes.text("url.query").map(|query| with_prefix('?', query));
    Some(format!("{scheme}://{authority}{path}{}", query.unwrap_or_default()).into())
}

/// The host and port of `url`, as written.
fn authority(url: &str) -> &str {
    let rest = url.split_once("://").map_or("", |(_, rest)| rest);
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    authority.rsplit('@').next().unwrap_or_default()
}

fn with_prefix(prefix: char, text: Cow<'_, str>) -> Cow<'_, str> {
    if text.starts_with(prefix) { text } else { format!("{prefix}{text}").into() }
}
