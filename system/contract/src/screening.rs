//! Tenant text that no sidecar could deliver unchanged, and that registration therefore refuses.
//!
//! Everything that passes here reaches the vendor byte for byte, whatever it looks like.

use std::net::{Ipv4Addr, Ipv6Addr};

use crate::{Provider, SecretValue};

/// The secret fields that hold PEM text. The collector opens them as files.
pub const PEM_FIELDS: &[&str] = &["clientCert", "clientKey", "caFile"];

/// The other secret fields that a provider reads. They travel in headers or connection strings.
pub const TOKEN_FIELDS: &[&str] =
    &["instanceId", "apiKey", "collectorId", "instrumentationKey", "applicationId", "liveEndpoint"];

/// Why some text cannot be used. No message repeats a secret.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// A name becomes a file name and a part of component ids.
    #[error(
        "a name is 1 to 48 characters: a letter or digit, then letters, digits, `_`, `.` or `-`"
    )]
    Name,
    /// An endpoint has a character that it cannot keep on its way to the vendor.
    #[error("endpoint must not contain {0:?}; percent-encode it")]
    Endpoint(char),
    /// A credential cannot travel as it is.
    #[error("{place} must not {problem}")]
    Credential {
        /// The secret, or one of its fields.
        place: String,
        /// What is wrong with it.
        problem: &'static str,
    },
    /// A federation target is not `host:port`.
    #[error("federation target {0:?} must be host:port, with no scheme or path")]
    FederationTarget(String),
}

/// Checks the name of an endpoint and its secret.
pub fn check_name(name: &str) -> Result<(), Refusal> {
    let valid = name.len() <= 48
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c));
    valid.then_some(()).ok_or(Refusal::Name)
}

/// Checks that an endpoint has only characters that HTTP clients send as they are.
pub fn check_endpoint(provider: Provider, endpoint: &str) -> Result<(), Refusal> {
    let refused = |c: char| {
        !c.is_ascii_graphic()
            || "\"<>\\^`{|}#".contains(c)
            || (c == ';' && provider == Provider::AzureMonitor)
    };
    endpoint.chars().find(|&c| refused(c)).map_or(Ok(()), |c| Err(Refusal::Endpoint(c)))
}

/// A token as it is sent: without the byte order mark, spaces and line ending of a saved file.
pub fn trim_token(token: &str) -> &str {
    token.trim_start_matches('\u{feff}').trim()
}

/// Checks that each token in `secret` can be sent to `provider` as it is.
pub fn check_secret(provider: Provider, secret: &SecretValue) -> Result<(), Refusal> {
    let fields = TOKEN_FIELDS.iter().filter_map(|&key| Some((Some(key), secret.field(key)?)));
    for (key, token) in secret.text().map(|token| (None, token)).into_iter().chain(fields) {
        if let Some(problem) = token_problem(provider, key, trim_token(token)) {
            let place = key.map_or("secret value".into(), |key| format!("secret field '{key}'"));
            return Err(Refusal::Credential { place, problem });
        }
    }
    Ok(())
}

fn token_problem(provider: Provider, key: Option<&str>, token: &str) -> Option<&'static str> {
    if !token.chars().all(|c| c.is_ascii_graphic() || c == ' ') {
        Some("contain line breaks, control characters or characters outside ASCII")
    } else if provider == Provider::AzureMonitor && token.contains(';') {
        Some("contain ';', which separates the fields of a connection string")
    } else if provider == Provider::GrafanaCloud && key == Some("instanceId") && token.contains(':')
    {
        Some("contain ':', which ends the user name in basic authentication")
    } else if stops_collector(token) {
        Some("read as a YAML collection or tag, or as a number between 2^63 and 2^64")
    } else {
        None
    }
}

/// A Collector parses each `${file:}` as YAML, and exits on some values that are not strings.
fn stops_collector(token: &str) -> bool {
    let could_close = token.contains(' ') || token.ends_with(['}', ']']);
    let collection = (token.starts_with(['{', '[', '!', '&']) && could_close)
        || token.starts_with("? ")
        || token == "?"
        || token.contains(": ")
        || token.ends_with(':');
    let first_word = token.split(' ').next().unwrap_or(token);
    let digits = first_word.replace('_', "").to_ascii_lowercase();
    let number = match digits.split_at_checked(2) {
        Some(("0x", rest)) => u64::from_str_radix(rest, 16),
        Some(("0o", rest)) => u64::from_str_radix(rest, 8),
        Some(("0b", rest)) => u64::from_str_radix(rest, 2),
        _ => u64::from_str_radix(&digits, if digits.starts_with('0') { 8 } else { 10 }),
    };
    collection || number.is_ok_and(|number| i64::try_from(number).is_err())
}

/// Checks that `target` is a DNS name or an IP address, and a port.
pub fn check_federation_target(target: &str) -> Result<(), Refusal> {
    let label = |part: &str| {
        (1..=63).contains(&part.len())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
            && !part.starts_with('-')
            && !part.ends_with('-')
    };
    let valid = target.rsplit_once(':').is_some_and(|(host, port)| {
        let bracketed = host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        let host_valid = bracketed.is_some_and(|address| address.parse::<Ipv6Addr>().is_ok())
            || host.parse::<Ipv4Addr>().is_ok()
            || host.strip_suffix('.').unwrap_or(host).split('.').all(label);
        host_valid && !port.starts_with('+') && port.parse::<u16>().is_ok_and(|port| port > 0)
    });
    valid.then_some(()).ok_or_else(|| Refusal::FederationTarget(target.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn token(provider: Provider, text: &str) -> Result<(), Refusal> {
        check_secret(provider, &SecretValue::Text(text.into()))
    }

    #[test]
    fn tokens_that_only_look_special_pass() {
        for text in ["${env:HOME}", "a$$b", "\"q\"", "a;b", "0123", "1e3", "true", "key\r\n"] {
            assert_eq!(token(Provider::Splunk, text), Ok(()), "{text}");
        }
    }

    #[test]
    fn tokens_that_cannot_travel_are_refused_without_being_repeated() {
        for text in ["hunter2\nX-Other:1", "hunter2é", "1: hunter2", "12345678901234567890"] {
            let message = token(Provider::Splunk, text).unwrap_err().to_string();
            assert!(!message.contains("hunter2") && !message.contains("12345"), "{message}");
        }
    }

    #[test]
    fn a_delimiter_is_refused_only_where_it_delimits() {
        let secret = SecretValue::from_fields([("applicationId", "a;b"), ("clientKey", "a\nb")]);
        assert!(check_secret(Provider::AzureMonitor, &secret).is_err());
        assert_eq!(check_secret(Provider::Kratos, &secret), Ok(()));
        assert!(check_endpoint(Provider::AzureMonitor, "https://a.test/;x=y").is_err());
        assert_eq!(check_endpoint(Provider::Splunk, "https://a.test/$$;'"), Ok(()));
    }

    #[test]
    fn a_name_cannot_be_a_path() {
        assert_eq!(check_name("Grafana_prd-1.2"), Ok(()));
        for name in ["", "..", "a/b", "a}", &"a".repeat(49)] {
            assert_eq!(check_name(name), Err(Refusal::Name), "{name}");
        }
    }

    #[test]
    fn a_federation_target_is_a_host_and_a_port() {
        for target in ["vmsingle.monitoring.svc:8428", "10.0.0.1:1", "[::1]:65535"] {
            assert_eq!(check_federation_target(target), Ok(()), "{target}");
        }
        for target in ["http://a:1", "a", "a:0", "a:65536", "a_b:1", "::1:80", ":80", "a:1/x"] {
            assert!(check_federation_target(target).is_err(), "{target}");
        }
    }
}
