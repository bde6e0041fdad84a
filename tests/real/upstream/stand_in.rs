//! With NVIDIA's own scrape jobs in place of ours, the scenarios that correct them fail.

use crate::support::{BYOO, Folder, Outcome, provided};

fn run(scenario: &str) -> Outcome {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/real/upstream/stand-in.sh");
    let renderer = shlex::try_join([script, BYOO, &provided("BYOO_TEST_UPSTREAM")]).unwrap();
    Folder::new().byoo(&["run", scenario, "--renderer", &renderer, "--format", "json"])
}

/// The outcomes of the findings in a run that failed.
fn outcomes(scenario: &str) -> Vec<String> {
    let report = run(scenario).exits(1).json();
    let findings =
        report["cases"].as_array().unwrap().iter().filter_map(|case| case["findings"].as_array());
    findings.flatten().map(|finding| finding["outcome"].as_str().unwrap().to_owned()).collect()
}

#[test]
#[ignore = "needs BYOO_TEST_UPSTREAM"]
fn the_workloads_own_telemetry_still_arrives() {
    run("delivery/routing").exits(0);
}

#[test]
#[ignore = "needs BYOO_TEST_UPSTREAM"]
fn a_look_alike_pods_series_leak() {
    assert!(outcomes("platform/look-alikes").contains(&"unexpected".into()));
}

#[test]
#[ignore = "needs BYOO_TEST_UPSTREAM"]
fn mig_slices_collapse() {
    assert!(outcomes("platform/mig").contains(&"altered".into()));
}
