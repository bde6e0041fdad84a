//! Holds a rendered config to the ports that workloads and probes are promised. The overlay moves
//! any listener to those ports, so a wrong one would otherwise go unnoticed.

use byoo_contract::ports;
use byoo_record::{Finding, Outcome};
use byoo_subject::overlay::Overlay;
use serde_json::Value;

/// A finding for each promised port on which `config` does not listen.
pub fn broken_promises(config: &Value) -> Vec<Finding> {
    let config = Overlay::new(config.clone());
    let is_on = |listener: &Value, port: u16| {
        listener["endpoint"].as_str().is_some_and(|at| at.ends_with(&format!(":{port}")))
    };
    let receives = |protocol, port| {
        config.components("receivers", &["otlp"]).any(|it| is_on(&it["protocols"][protocol], port))
    };
    let health = config.health_check();
    let readers = config.config["service"]["telemetry"]["metrics"]["readers"].as_array();
    let mut pages = readers.into_iter().flatten().map(|it| &it["pull"]["exporter"]["prometheus"]);
    let promises = [
        ("OTLP/gRPC", ports::OTLP_GRPC, receives("grpc", ports::OTLP_GRPC)),
        ("OTLP/HTTP", ports::OTLP_HTTP, receives("http", ports::OTLP_HTTP)),
        (
            "health check at /health",
            ports::HEALTH,
            health.is_some_and(|(listener, path)| {
                is_on(listener, ports::HEALTH) && path == "/health"
            }),
        ),
        (
            "page of its own metrics",
            ports::COLLECTOR_METRICS,
            pages.any(|it| it["port"] == ports::COLLECTOR_METRICS),
        ),
    ];
    let finding = |(what, port, _): (&str, u16, bool)| {
        Finding::new(
            Outcome::WrongPort,
            format!("the rendered config has no {what} on port {port}"),
        )
        .of_kind(port.to_string())
    };
    promises.into_iter().filter(|(.., is_kept)| !is_kept).map(finding).collect()
}
