//! Real programs as the workload.

use crate::support::own_config::example;
use crate::support::{BYOO, Folder, Outcome, provided};

/// Each export of the counter falls within one second of the last.
const PYTHON: &str = r#"
from opentelemetry.exporter.otlp.proto.http.log_exporter import OTLPLogExporter
from opentelemetry.exporter.otlp.proto.http.metric_exporter import OTLPMetricExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import SimpleLogRecordProcessor
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import PeriodicExportingMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

traces, logs = TracerProvider(), LoggerProvider()
traces.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
logs.add_log_record_processor(SimpleLogRecordProcessor(OTLPLogExporter()))
metrics = MeterProvider([PeriodicExportingMetricReader(OTLPMetricExporter())])
served = metrics.get_meter("app").create_counter("served")
for number in range(3):
    with traces.get_tracer("app").start_as_current_span("generate"):
        logs.get_logger("app").emit(severity_text="WARN", body=f"prompt {number} used the key sk-EXAMPLE0123456789")
        served.add(1)
    metrics.force_flush()
"#;

fn program(name: &str) -> String {
    format!("{}/{name}", provided("BYOO_TEST_APPLICATIONS"))
}

fn run(folder: &Folder, command: &str, rest: &str, flags: &[&str]) -> Outcome {
    folder.write("app.py", PYTHON);
    folder.write("s.yaml", format!("workload: {{ command: [{command}] }}\n{rest}"));
    folder.byoo(&[&["run", "s.yaml"], flags].concat())
}

const DELIVERED: &str = "telemetry: [provider: OTEL_COLLECTOR]\nexpect:\n  - delivered: {}\n";

#[test]
#[ignore = "needs namespaces, and the Python SDK"]
fn each_item_of_the_python_sdk_is_followed_and_its_series_stays_one() {
    let (folder, command) = (Folder::new(), format!("{}, app.py", program("python")));
    let rest = format!("{DELIVERED}  - metric: {{ name: served, series: 1, sum: 3 }}");
    run(&folder, &command, &rest, &[]).exits(0);
    let refusing = format!("{DELIVERED}steps: [fault: {{ status: 400, signal: logs }}]");
    run(&folder, &command, &refusing, &[]).exits(1).says(&["request:1: WARN prompt 0 used"]);
}

#[test]
#[ignore = "needs namespaces, and the Python SDK"]
fn what_a_config_does_to_a_programs_items_is_approved_by_its_kind() {
    let (folder, command) = (example(&[]), format!("{}, app.py", program("python")));
    // The program also sends signals that the config has no pipeline for.
    let rest = "config: otel.yaml\nexpected: app.yaml\nexpect: [delivered: {}]";
    run(&folder, &command, rest, &[])
        .exits(3)
        .says(&["body changed by `redaction` in 3 items", "the traces in"]);
    run(&folder, &command, rest, &["--write-expected", "app.yaml"]).exits(0);
    run(&folder, &command, rest, &[]).exits(0);
    folder.write("otel.yaml", folder.read("otel.yaml").replace("sk-[", "pk-["));
    run(&folder, &command, rest, &[]).exits(1).says(&["not the approved 3"]);
}

#[test]
#[ignore = "needs namespaces, and telemetrygen"]
fn each_span_of_telemetrygen_is_followed_over_grpc() {
    let flags =
        "traces, --otlp-insecure, --otlp-endpoint, 'localhost:14357', --traces, '5', --rate, '0'";
    let command = format!("{}, {flags}", program("telemetrygen"));
    let rest = DELIVERED.replace("delivered: {}", "delivered: { at_least: 10 }");
    run(&Folder::new(), &command, &rest, &[]).exits(0);
}

#[test]
#[ignore = "needs namespaces"]
fn a_program_that_sends_nothing_or_fails_is_no_pass() {
    let folder = Folder::new();
    run(&folder, "'true'", DELIVERED, &[]).exits(1).says(&["`true` sent no telemetry"]);
    run(&folder, &format!("{BYOO}, no-such-command"), DELIVERED, &[])
        .exits(1)
        .says(&["ended with exit status: 2"]);
    run(&folder, "./absent", DELIVERED, &[]).exits(3).says(&["`./absent` cannot be started"]);
    run(&folder, "'true'", DELIVERED, &["--no-namespaces"])
        .exits(3)
        .says(&["the workload's program"]);
}
