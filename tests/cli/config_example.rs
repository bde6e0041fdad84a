//! The worked example in `examples/config`, as it is and broken in the ways that it must show.

use crate::support::Outcome;
use crate::support::own_config::{EXAMPLE_RUN, example};

fn broken(from: &str, to: &str) -> Outcome {
    example(&[(from, to)])
        .byoo(&[&EXAMPLE_RUN[..], &["--case", "config/delivery"]].concat())
        .exits(1)
}

#[track_caller]
fn starts_with_cause(run: &Outcome, parts: &[&str]) {
    let start = run.stdout.lines().take(3).collect::<Vec<_>>().join("\n");
    assert!(parts.iter().all(|part| start.contains(part)), "{}", run.stdout);
}

#[test]
fn the_example_passes_with_its_approval() {
    example(&[]).byoo(&EXAMPLE_RUN).exits(0).says(&["5 passed"]);
}

#[test]
fn changes_are_shown_first_and_then_approved_in_the_same_words_each_time() {
    let folder = example(&[]);
    let first =
        ["run", "--config", "otel.yaml", "--send", "samples.jsonl", "--case", "config/delivery"];
    folder
        .byoo(&first)
        .exits(3)
        .says(&["records missing by `filter` in 15 items", "refused the key ****"]);
    folder.byoo(&[&first[..], &["--write-expected", "again.yaml"]].concat()).exits(0);
    assert_eq!(folder.read("again.yaml"), folder.read("expected.yaml"));
}

#[test]
fn a_weaker_redaction_pattern_fails() {
    let run = broken("A-Za-z0-9_-", "A-Za-z0-9");
    starts_with_cause(
        &run,
        &["body changed by `redaction` in 1 item", "samples.jsonl:4", "sk-proj_"],
    );
}

#[test]
fn a_wrong_filter_fails() {
    let run = broken("< SEVERITY_NUMBER_INFO", "<= SEVERITY_NUMBER_INFO");
    starts_with_cause(
        &run,
        &["records missing by `filter`", "not the approved 15", "model loaded"],
    );
}

#[test]
fn a_second_backend_that_gets_nothing_fails() {
    for (from, to) in [(":4317", ":4137"), ("[otlp_http, otlp_grpc]", "[otlp_http]")] {
        starts_with_cause(&broken(from, to), &["`archive.example.test:4317` gets nothing"]);
    }
}

#[test]
fn a_second_backend_that_refuses_everything_fails() {
    let folder = example(&[]);
    let scenario = "config: otel.yaml\nworkload: { send: { file: samples.jsonl } }
steps: [fault: { endpoint: 'archive.example.test:4317', status: 404 }]\nexpect: [delivered: {}]";
    folder.write("dead.yaml", scenario);
    let run = folder.byoo(&["run", "dead.yaml", "--write-expected", "new.yaml"]).exits(1);
    starts_with_cause(&run, &["`archive.example.test:4317` refused items for good: 404"]);
    run.says(&["samples.jsonl:1: INFO model loaded", "Did not write"]);
    assert!(!folder.path().join("new.yaml").exists());
}

#[test]
fn a_filter_that_drops_everything_cannot_be_approved() {
    let folder = example(&[(
        "severity_number > 0 and severity_number < SEVERITY_NUMBER_INFO",
        "severity_number >= 0",
    )]);
    let run = [
        "run",
        "--config",
        "otel.yaml",
        "--case",
        "config/delivery",
        "--write-expected",
        "new.yaml",
    ];
    folder.byoo(&run).exits(3).says(&["lets no logs reach `logs.example.test:443`"]);
    assert!(!folder.path().join("new.yaml").exists());
}

#[test]
fn an_approval_of_other_items_is_bad_input() {
    let folder = example(&[]);
    folder
        .byoo(&[&EXAMPLE_RUN[..], &["--seed", "2"]].concat())
        .exits(2)
        .says(&["the seed 1, not 2"]);
    folder.write("samples.jsonl", folder.read("samples.jsonl").replace("loaded", "unloaded"));
    folder.byoo(&EXAMPLE_RUN).exits(2).says(&["other samples", "--write-expected expected.yaml"]);
    folder
        .byoo(&["run", "--config", "otel.yaml", "--write-expected", "otel.yaml"])
        .exits(2)
        .says(&["is not an approval"]);
}

#[test]
fn a_change_of_config_is_gated() {
    let folder = example(&[]);
    let gate = |from: &str, to: &str| {
        folder.write("new.yaml", folder.read("otel.yaml").replace(from, to));
        folder.byoo(&[
            "gate",
            "--baseline-config",
            "otel.yaml",
            "--candidate-config",
            "new.yaml",
            "--send",
            "samples.jsonl",
        ])
    };
    gate("otlp_http", "otlp_http/renamed").exits(0);
    gate("A-Za-z0-9_-", "A-Za-z0-9").exits(1).says(&["logs: body changed", "sk-proj_"]);
}

#[test]
fn the_starter_scenario_for_a_config_is_approved_and_then_passes() {
    let folder = example(&[]);
    folder.byoo(&["init", "--config", "otel.yaml"]).exits(0).says(&["--write-expected"]);
    let idle = "the processor `redaction`, which changed none of the logs";
    folder
        .byoo(&["run", "scenarios", "--write-expected", "scenarios/expected.yaml"])
        .exits(0)
        .says(&[idle]);
    folder.byoo(&["run", "scenarios"]).exits(0);
}
