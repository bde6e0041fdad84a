//! `--subject sidecar:PATH`, with `byoo sidecar` behind entry points that go wrong in turn.

use crate::support::{BYOO, Folder, Outcome};

const LOGS: &str = "delivery/splunk/logs/http/task";

/// Runs `cases` on an entry point that runs the shell commands `first`, and then `byoo sidecar`.
fn run_after(folder: &Folder, first: &str, cases: &[&str]) -> Outcome {
    let subject = folder.entry_point(&format!("{first}\nexec '{BYOO}' sidecar \"$@\""));
    folder.byoo(&[&["run", "--subject", &subject], cases].concat())
}

#[test]
fn an_entry_point_renders_supervises_and_rotates_with_or_without_namespaces() {
    let cases = [LOGS, "security/rotation/tokens", "security/restart", "delivery/own-config"];
    let folder = Folder::new();
    run_after(&folder, "", &cases).exits(0).says(&["4 passed"]);
    run_after(&folder, "", &[LOGS, "--no-namespaces"]).exits(0);
}

#[test]
fn what_a_sidecar_refuses_is_a_lack_only_if_it_serves_other_input() {
    let (folder, refusal) =
        (Folder::new(), "{ echo 'Error: failed to render: no Splunk'; sleep 60; }");
    let unless_plain = format!(r#"echo "$6" | base64 -d | grep -q SPLUNK && {refusal}"#);
    let outcomes = |first: &str| {
        let record = run_after(&folder, first, &[LOGS, "--format", "json"]).exits(3).json();
        let findings = record["cases"][0]["findings"].as_array().unwrap().clone();
        findings
            .iter()
            .map(|one| format!("{} {}", one["outcome"], one["message"]))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        outcomes(&unless_plain),
        [r#""unsupported" "the sidecar lacks what this case needs: no Splunk""#]
    );
    let candidate = folder.entry_point(&format!("{unless_plain}\nexec '{BYOO}' sidecar \"$@\""));
    let gate =
        ["gate", LOGS, "--only", "delivery", "--baseline", "embedded", "--candidate", &candidate];
    folder.byoo(&gate).exits(1).says(&["no Splunk"]);
    assert!(outcomes("exit 1")[0].starts_with(r#""not-rendered""#));
}

#[test]
fn a_collector_that_the_overlay_cannot_reach_gives_no_verdict() {
    let without_the_last_arguments = r#"set -- "$1" "$2" "$3" "$4" "$5" "$6" "$7" "$8""#;
    run_after(&Folder::new(), without_the_last_arguments, &[LOGS]).exits(3).says(&["after `--`"]);
}

#[test]
fn a_restart_does_not_hide_a_crash() {
    let folder = Folder::new();
    // The first collector is killed when its debug exporter prints an item.
    let collector = format!(
        r#"mkdir crashed || exec '{BYOO}' collector "$@"
        '{BYOO}' collector "$@" >log 2>&1 &
        until grep -qi 'log.records' log; do sleep 0.05; done; kill -KILL $!"#
    );
    folder.script_subject("collector", &collector);
    let scenario = "env: { BYOO_DEBUG_MODE: 'true' }
workload: { send: { logs: 1 } }
telemetry: [provider: SPLUNK]
steps: [scrape: { port: 19090, has: { byoo_service_restart: 1 } }]
expect: [delivered: { lost: any }]";
    folder.write("s.yaml", scenario);
    let run = run_after(&folder, r#"set -- --collector ./collector "$@""#, &["s.yaml"]);
    run.exits(1).says(&["collector ended by itself"]);
}

#[test]
fn the_store_answers_wherever_a_sidecar_scrapes_unless_the_case_is_about_the_address() {
    // Without the agent's settings, the renderer federates from its default target.
    let (folder, ignoring) = (Folder::new(), "unset BYOO_OTEL_COLLECTOR_CONFIG_B64");
    run_after(&folder, ignoring, &["platform/mig"]).exits(0);
    let cases = ["platform/federation/own-target", "platform/federation/explicitly-off"];
    let record = run_after(&folder, ignoring, &[&cases[..], &["--format", "json"]].concat());
    for case in record.exits(1).json()["cases"].as_array().unwrap() {
        assert_eq!(case["findings"].as_array().unwrap().len(), 1, "{case}");
        assert_eq!(case["findings"][0]["outcome"], "ignored-setting");
    }
}

#[test]
fn a_sidecar_takes_no_renderer() {
    run_after(&Folder::new(), "", &[LOGS, "--renderer", "true"]).exits(2).says(&["its own config"]);
}
