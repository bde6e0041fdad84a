//! Platform metrics, with selectors that are wrong and clusters that cannot be.

use crate::support::{BYOO, Folder, Outcome};

/// Runs `case` on the embedded pipeline, with its config changed by a `sed` script.
fn run_with_edited_config(case: &str, script: &str) -> Outcome {
    let folder = Folder::new();
    let body = format!(
        "sed -E '{script}' \"$2\" > \"$2.edited\" && exec {BYOO} collector --config \"$2.edited\""
    );
    folder.byoo(&["run", case, "--subject", &folder.script_subject("subject", &body)])
}

#[test]
fn a_pod_selector_that_is_a_pattern_leaks_the_look_alikes() {
    run_with_edited_config("platform/look-alikes", r#"s/pod=(\\?")([^"\\]+)/pod=~\1.*\2.*/"#)
        .exits(1)
        .says(&["unexpected (neighbour)", "are not the workload's"]);
}

#[test]
fn without_their_ids_mig_slices_merge() {
    run_with_edited_config("platform/mig/vm", r"s/\|GPU_I_ID//")
        .exits(1)
        .says(&["under one identity", "only in GPU_I_ID"]);
}

#[test]
fn a_missing_source_fails_with_its_diagnosis() {
    let folder = Folder::new();
    let scenario = include_str!("../../scenarios/platform/look-alikes.yaml");
    folder
        .write("old.yaml", format!("{scenario}cluster: {{ store: {{ monitors: stack-1.0.0 }} }}"));
    folder
        .byoo(&["run", "old.yaml"])
        .exits(1)
        .says(&["monitoring/nvcf-default-monitors-dcgm", "upgrade it to 1.1.0"]);
}

#[test]
fn a_cluster_that_cannot_be_is_bad_input() {
    let folder = Folder::new();
    folder.write("page.html", "<html>");
    for (cluster, words) in [
        ("{ gpu: l40s, mig: true }", "cannot be split"),
        ("{ tenants: 1000000 }", "from 4 to 10000"),
        ("{ store: { at: 'http://store' } }", "store.at"),
        ("{ pages: { nvca: { file: page.html } } }", "page.html: not a metrics page: line 1"),
    ] {
        let rest = "telemetry: [provider: PROMETHEUS]\nexpect: [platform: {}]";
        folder.write("bad.yaml", format!("cluster: {cluster}\n{rest}"));
        folder.byoo(&["run", "bad.yaml"]).exits(2).says(&[words]);
    }
}

#[test]
fn a_store_that_exits_leaves_no_verdict() {
    Folder::new()
        .byoo(&["run", "platform/look-alikes", "--federation", "victoria-metrics:false"])
        .exits(3)
        .says(&["the federation target exited"]);
}
