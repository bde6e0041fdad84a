//! The hosts, port and path that an endpoint stands for.

use std::net::SocketAddr;

use url::Url;

use super::VendorError;

/// What is left of a DNS label's 63 bytes after the longest prefix that a provider adds.
const LONGEST_LABEL: usize = 50;

pub(super) struct Address {
    /// The names on the certificate.
    pub hosts: Vec<String>,
    pub port: u16,
    /// Without a trailing slash.
    pub path: String,
    /// Whether requests must name one of `hosts`.
    pub checks_host: bool,
    /// Whether requests must come over TLS.
    pub demands_tls: bool,
}

impl Address {
    /// Reads a URL, or a bare `host[:port]`, which means TLS. Each prefix gives one host.
    pub fn parse(endpoint: &str, prefixes: &[&str]) -> Result<Self, VendorError> {
        let scheme = if endpoint.contains("://") { "" } else { "https://" };
        let url = Url::parse(&format!("{scheme}{endpoint}")).ok();
        let address = url.and_then(|url| {
            let host = url.host_str()?;
            Some(Self {
                hosts: prefixes.iter().map(|prefix| format!("{prefix}{host}")).collect(),
                port: url.port_or_known_default()?,
                path: url.path().trim_end_matches('/').to_owned(),
                checks_host: true,
                demands_tls: url.scheme() == "https",
            })
        });
        address.ok_or_else(|| VendorError::Endpoint(endpoint.to_owned()))
    }

    /// The same path on a socket that clients reach by any name.
    pub fn on_socket(mut self, socket: SocketAddr) -> Self {
        self.hosts.extend(["localhost".to_owned(), socket.ip().to_string()]);
        Self { port: socket.port(), checks_host: false, demands_tls: false, ..self }
    }
}

/// `name` as one DNS label.
pub(super) fn label(name: &str) -> String {
    let letter = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '-' };
    let label: String = name.chars().map(letter).take(LONGEST_LABEL).collect();
    match label.trim_matches('-') {
        "" => "tenant".to_owned(),
        label => label.to_owned(),
    }
}
