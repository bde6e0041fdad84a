//! The control-plane steps fail when they should.

use crate::support::{Folder, Outcome};

const LOGS: &str =
    "workload: { send: { logs: 5 } }\ntelemetry: [{ provider: OTEL_COLLECTOR, types: [LOGS] }]";
const FORWARDER: &str =
    "values: { stack: { global: { nvcaOperator: { byooFluentBit: { enabled: true } } } } }";

fn run(scenario: &str) -> Outcome {
    let folder = Folder::new();
    folder.write("case.yaml", scenario);
    folder.byoo(&["run", "case.yaml"])
}

#[test]
fn a_wrong_reply_fails_at_its_step_and_shows_no_secret() {
    let outcome = run("steps:
  - call:
      post: /v2/nvcf/telemetries
      body: { endpoint: echoed-credential, protocol: HTTP, provider: SPLUNK, types: [LOGS], secret: { name: hec, value: echoed-credential } }
      reply: { telemetry: { name: other } }
      save: { id: /telemetry/id }
  - call: { get: '/v2/nvcf/telemetries/{{id}}' }");
    let parts =
        ["case.yaml:2", r#"expected "other", got "hec""#, "nothing to save", "holds a credential"];
    assert!(!outcome.exits(1).says(&parts).stdout.contains("echoed-credential"));
}

#[test]
fn a_mistaken_call_or_value_is_bad_input() {
    let scenario = "values: { stack: { accounts: { limits: { maxTelemetries: 0 } } } }
steps:
  - call: { get: /a, save: { task: /id } }
  - call: { get: '/{{tsak}}' }
  - call: { get: /a, post: /b }
  - call: { get: '?no-slash' }";
    run(scenario).exits(2).says(&["from 1 to 25", "`tsak`", "exactly one of", "starts with `/`"]);
}

#[test]
fn a_workload_must_start_unless_it_must_not() {
    let gate_off = format!("{LOGS}\nvalues: {{ operator: {{}} }}\nexpect: [delivered: {{}}]");
    run(&gate_off).exits(1).says(&["did not start", "BYOObservability"]);
    let starts = "workload: { fails_to_start: true }\ntelemetry: [{ provider: SPLUNK }]\nsteps: [call: { to: agent, get: /pods }]";
    run(starts).exits(1).says(&["should not have"]);
}

#[test]
fn container_lines_that_are_missing_or_unwanted_fail() {
    let printing = |forwarded| {
        format!(
            "{LOGS}\nsteps: [print: {{ lines: 3, forwarded: {forwarded} }}]\nexpect: [delivered: {{}}]"
        )
    };
    run(&printing(true)).exits(1).says(&["2 log records lost (container-line)"]);
    run(&format!("{}\n{FORWARDER}", printing(false))).exits(1).says(&["3 log records unexpected"]);
}

#[test]
fn a_missing_span_and_accepted_values_fail() {
    run("steps:
  - install_fails: { values: { stack: {} }, error: anything }
  - lightstep: { open: { endpoint: 'lightstep.test:443', token: a-token } }
  - lightstep: { receives: { span: WorkloadLaunched, service: nvcf-nvca } }")
    .exits(1)
    .says(&["these values were accepted", "got no span"]);
}
