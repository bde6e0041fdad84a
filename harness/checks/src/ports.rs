//! The ports that a rendered config must listen on. The overlay moves any listener to those ports,
//! so a wrong one would otherwise go unnoticed.

use byoo_contract::ports::{COLLECTOR_METRICS, HEALTH, OTLP_GRPC, OTLP_HTTP};
use byoo_record::{Finding, Outcome};
use byoo_subject::Config;
use serde_json::Value;

/// A finding for each required port on which `config` does not listen.
pub fn judge(config: &Config) -> Vec<Finding> {
    let is_on = |listener: &Value, port: u16| {
        listener["endpoint"].as_str().is_some_and(|at| at.ends_with(&format!(":{port}")))
    };
    let receives = |protocol, port| {
        let mut receivers = config.components("receivers", &["otlp"]);
        receivers.any(|receiver| is_on(&receiver["protocols"][protocol], port))
    };
    let readers = config.0["service"]["telemetry"]["metrics"]["readers"].as_array();
    let is_page =
        |reader: &Value| reader["pull"]["exporter"]["prometheus"]["port"] == COLLECTOR_METRICS;
    let is_health = |(listener, path)| is_on(listener, HEALTH) && path == "/health";
    let mut findings = Vec::new();
    let mut require = |what: &str, port: u16, is_there: bool| {
        let message = format!("the rendered config has no {what} on port {port}");
        let finding = || Finding::new(Outcome::WrongPort, message).of_kind(port.to_string());
        findings.extend((!is_there).then(finding));
    };
    require("OTLP/gRPC", OTLP_GRPC, receives("grpc", OTLP_GRPC));
    require("OTLP/HTTP", OTLP_HTTP, receives("http", OTLP_HTTP));
    require("health check at /health", HEALTH, config.health_check().is_some_and(is_health));
    require(
        "page of its own metrics",
        COLLECTOR_METRICS,
        readers.into_iter().flatten().any(is_page),
    );
    findings
}
