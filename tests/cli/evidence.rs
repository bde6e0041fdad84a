//! A pass needs evidence: checks that look everywhere, and no verdict where the harness is at fault.

use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::support::{BYOO, Folder, Outcome, eventually};

const ONE_CASE: &str = "delivery/otel-collector/logs/http/task";

#[test]
fn a_check_that_would_assert_less_than_it_reads_is_refused() {
    let slips = [
        ("expect: [delivered: { lost: {} }]", "allows any number"),
        ("expect: [delivered: { lost: { min: 3, max: 2 } }]", "above its `max`"),
        ("expect: [attribute: { key: origin, equals: }]", "this key has no value"),
        ("expect: [attribute: { key: origin, equals: ' ' }]", "`equals` is blank"),
        ("expect: [performance: { max_peak_memory: }]", "this key has no value"),
        ("expect: [printed: { saying: '' }]", "`saying` is blank"),
        ("expect: [metric: { name: a, by: b }]", "`by` has no effect"),
        ("expect: [never: { matches: 'a*' }]", "matches empty text"),
        ("expect: [never: { matches: '(' }]", "no regular expression: unclosed group"),
        ("steps: [call: { get: /, status: }]", "this key has no value"),
        ("steps: [call: { get: /, contains: [''] }]", "is blank"),
        ("steps: [scrape: { port: 1, has: {} }]", "names no series"),
        ("workload: { send: { logs: 0 } }\nexpect: [shutdown: {}]", "sends nothing"),
        ("workload: { send: { requests: 0 } }\nexpect: [shutdown: {}]", "sends nothing"),
        (
            "matrix: { v: { a: { want: x }, b: { wnat: y } } }
expect: [attribute: { key: origin, equals: $v.want }]",
            "nothing in the scenario reads `$v.wnat`",
        ),
    ];
    let folder = Folder::new();
    for (slip, message) in slips {
        folder.write("s.yaml", format!("telemetry: [provider: SPLUNK]\n{slip}"));
        folder.byoo(&["run", "s.yaml"]).exits(2).says(&[message, "s.yaml:"]);
    }
}

/// One span that has `gen_ai.prompt` in `place` and nowhere else.
fn span_with_prompt_in(place: &str) -> String {
    let prompt =
        json!({ "key": "gen_ai.prompt", "value": { "stringValue": "my \"pin\" is 4711" } });
    let at = |here| if here == place { json!([prompt]) } else { json!([]) };
    let ids = |n: u8| (format!("{n:032}"), format!("{n:016}"));
    let time = "1790000000000000000";
    let span = json!({
        "traceId": ids(1).0, "spanId": ids(1).1, "name": "chat",
        "startTimeUnixNano": time, "endTimeUnixNano": time,
        "events": [{ "name": "asked", "timeUnixNano": time, "attributes": at("event") }],
        "links": [{ "traceId": ids(2).0, "spanId": ids(2).1, "attributes": at("link") }],
    });
    let scope = json!({ "scope": { "name": "llm", "attributes": at("scope") }, "spans": [span] });
    json!({ "resourceSpans": [{ "resource": { "attributes": at("resource") }, "scopeSpans": [scope] }] })
        .to_string()
}

#[test]
fn absent_and_never_look_at_events_links_scopes_and_resources() {
    let folder = Folder::new();
    let places = ["event", "link", "scope", "resource", "nowhere"];
    for place in places {
        folder.write(place, span_with_prompt_in(place));
    }
    folder.write(
        "s.yaml",
        format!(
            r#"matrix: {{ place: [{}], provider: [OTEL_COLLECTOR, KRATOS, DATADOG] }}
workload: {{ send: {{ file: $place }} }}
telemetry: [{{ provider: $provider, types: [TRACES] }}]
expect:
  - attribute: {{ key: gen_ai.prompt, absent: true }}
  - never: {{ matches: '^my "pin" is \d+$' }}"#,
            places.join(", ")
        ),
    );
    let run = folder.byoo(&["run", "s.yaml", "--format", "json"]).exits(1);
    assert!(!run.stdout.contains("is 4711"), "a report repeats no forbidden text");
    for case in run.json()["cases"].as_array().unwrap() {
        let findings = case["findings"].as_array().unwrap().iter();
        let outcomes: Vec<_> = findings.map(|finding| &finding["outcome"]).collect();
        match case["name"].as_str().unwrap() {
            name if name.contains("nowhere") => assert!(outcomes.is_empty(), "{case:#}"),
            _ => assert_eq!(outcomes, ["attribute", "forbidden-text"], "{case:#}"),
        }
    }
}

#[test]
fn a_credential_that_is_printed_before_a_flood_of_output_is_still_found() {
    let folder = Folder::new();
    let body = format!(
        "base64 \"$ESS_SECRETS_PATH\"/*; yes | head -c 9000000; exec '{BYOO}' collector \"$@\""
    );
    let subject = folder.running_subject("noisy", &body);
    let run = folder.byoo(&["run", ONE_CASE, "--subject", &subject]);
    run.exits(1).says(&["the subject printed a credential"]);
}

#[test]
fn a_record_says_when_it_was_made_and_what_it_did_not_check() {
    let folder = Folder::new();
    let reports = ["--format", "json", "--html", "html", "--markdown", "md", "--junit", "xml"];
    let record = folder.byoo(&[&["run", ONE_CASE], &reports[..]].concat()).exits(0).json();
    assert_eq!(record["byoo_version"], env!("CARGO_PKG_VERSION"));
    let started: jiff::Timestamp = record["started_at"].as_str().unwrap().parse().unwrap();
    assert!(started.duration_until(jiff::Timestamp::now()).as_hours() == 0);
    assert!(record["not_checked"].to_string().contains("own traces"), "{record}");
    for report in ["html", "md", "xml"] {
        assert!(folder.read(report).contains("own traces"), "{report}");
    }
}

#[test]
fn report_works_the_verdict_out_and_merges_exactly_the_shards_of_one_run() {
    let folder = Folder::new();
    let scenario = "matrix: { key: [origin, other] }
telemetry: [provider: SPLUNK]
expect: [attribute: { key: $key }]";
    folder.write("s.yaml", scenario);
    folder.byoo(&["run", "s.yaml", "--shard", "1/2", "--record", "1"]).exits(0);
    folder.byoo(&["run", "s.yaml", "--shard", "2/2", "--record", "2"]).exits(1);
    folder.byoo(&["report", "1", "2"]).exits(1).says(&["1 passed, 1 failed"]);
    folder.byoo(&["report", "1", "1"]).exits(2).says(&["shard 2/2 is missing"]);
    folder.byoo(&["report", "1", "2", "2"]).exits(2).says(&["s/other is in two"]);

    folder.write("forged", folder.read("2").replace(r#""fail""#, r#""pass""#));
    folder.byoo(&["report", "forged"]).exits(1);
    folder.write("reseeded", folder.read("2").replace(r#""seed": 1"#, r#""seed": 2"#));
    folder.byoo(&["report", "1", "reseeded"]).exits(2).says(&["differ in their seed"]);
    let mut empty: serde_json::Value = serde_json::from_str(&folder.read("1")).unwrap();
    empty["cases"] = json!([]);
    folder.write("empty", empty.to_string());
    folder.byoo(&["report", "empty"]).exits(2).says(&["records nothing"]);
}

#[test]
fn few_file_descriptors_slow_a_run_and_fail_no_case() {
    let mut shell = Command::new("sh");
    let script = r#"ulimit -n 200 && exec "$0" run delivery/splunk --jobs 64"#;
    let run = shell.args(["-c", script, BYOO]).env_remove("BYOO_SUBJECT").output().unwrap();
    Outcome::from(run).exits(0);
}

#[test]
fn what_follows_from_a_stalled_harness_is_inconclusive() {
    let folder = Folder::new();
    folder.write(
        "s.yaml",
        "workload: { send: { logs: 300, rate: 100 } }
telemetry: [provider: SPLUNK]
expect: [delivered: {}]",
    );
    // It gives up on a reply after a second, and so resends while the harness is stopped.
    let body = format!(
        "sed -i 's/timeout: 30s/timeout: 1s/' \"$2\"; (sleep 1.5; touch '{}/sending') &
         exec '{BYOO}' collector \"$@\"",
        folder.path().display()
    );
    let subject = folder.running_subject("impatient", &body);
    let mut command = folder.command(&["run", "s.yaml", "--subject", &subject]);
    let harness = command.stdout(Stdio::piped()).spawn().unwrap();
    eventually("items flow", || folder.path().join("sending").exists().then_some(()));
    kill_process(Pid::from_child(&harness), Signal::STOP).unwrap();
    std::thread::sleep(Duration::from_secs(5));
    kill_process(Pid::from_child(&harness), Signal::CONT).unwrap();
    // On a slow machine the stall can fall before any request, and then nothing is in doubt.
    let run = Outcome::from(harness.wait_with_output().unwrap());
    if run.code != 0 {
        run.exits(3).says(&["the harness did not run for"]);
    }
}
