//! Where a config listens.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use byoo_contract::launch::Environment;
use serde_json::Value;

use crate::config::Config;

/// The ports of a config, with a Collector's defaults for those that it does not name.
#[derive(Debug, Default)]
pub(crate) struct Listeners {
    pub grpc: Option<u16>,
    pub http: Option<u16>,
    /// With its path.
    pub health: Option<(u16, String)>,
    pub own_metrics: Option<u16>,
}

impl Listeners {
    /// The workload sends to the first OTLP receiver that a pipeline uses.
    pub fn of(config: &Config, environment: &Environment) -> Self {
        let port = |settings: &Value, default| {
            let endpoint = expand(settings["endpoint"].as_str().unwrap_or_default(), environment);
            endpoint.rsplit(':').next().and_then(|port| port.parse().ok()).unwrap_or(default)
        };
        let receives = |protocol, default| {
            let mut receivers = config.receivers_in_use("otlp");
            receivers.find_map(|receiver| Some(port(receiver["protocols"].get(protocol)?, default)))
        };
        let own = &config["service"]["telemetry"]["metrics"];
        let own_metrics = match own["readers"].as_array() {
            _ if own["level"].as_str().is_some_and(|level| level.eq_ignore_ascii_case("none")) => {
                None
            }
            None => Some(8888),
            Some(readers) => readers.iter().find_map(|reader| {
                let port = &reader["pull"]["exporter"]["prometheus"]["port"];
                port.as_str()
                    .map_or_else(|| port.to_string(), |text| expand(text, environment))
                    .parse()
                    .ok()
            }),
        };
        Self {
            grpc: receives("grpc", 4317),
            http: receives("http", 4318),
            health: config
                .health_check()
                .map(|(listener, path)| (port(listener, 13133), path.into())),
            own_metrics,
        }
    }
}

/// Where a port can be open, seen from inside a pod at `ip`.
pub(crate) fn addresses(ip: IpAddr, port: u16) -> [SocketAddr; 2] {
    [(ip, port).into(), (Ipv4Addr::LOCALHOST, port).into()]
}

/// `text` with each `${env:NAME}`, `${env:NAME:-default}` and `${NAME}` replaced.
pub(crate) fn expand(text: &str, environment: &Environment) -> String {
    let (mut expanded, mut rest) = (String::new(), text);
    while let Some((before, tail)) = rest.split_once("${")
        && let Some((reference, after)) = tail.split_once('}')
    {
        let reference = reference.strip_prefix("env:").unwrap_or(reference);
        let (name, default) = reference.split_once(":-").unwrap_or((reference, ""));
        expanded.extend([before, environment.get(name).map_or(default, String::as_str)]);
        rest = after;
    }
    expanded + rest
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn ports_come_from_the_receivers_in_use_with_variables_and_defaults() {
        let config = Config(json!({
            "receivers": {
                "otlp/unused": { "protocols": { "http": { "endpoint": "0.0.0.0:1" } } },
                "otlp": { "protocols": { "grpc": null, "http": { "endpoint": "${env:AT:-:2}" } } },
            },
            "service": { "pipelines": { "logs": { "receivers": ["otlp"] } } },
        }));
        let ports = |variables: &[(&str, &str)]| {
            let environment = variables.iter().map(|&(name, value)| (name.into(), value.into()));
            let found = Listeners::of(&config, &environment.collect());
            [found.grpc, found.http, found.own_metrics].map(Option::unwrap)
        };
        assert_eq!(ports(&[]), [4317, 2, 8888]);
        assert_eq!(ports(&[("AT", "[::]:3")]), [4317, 3, 8888]);
    }
}
