//! Whole sidecars in front of a real Collector: as a program, and as an image laid out as NVIDIA's.

use crate::support::{BYOO, Folder, provided};

const IMAGE: &str = "sidecar-image:byoo.test/sidecar";
const CASES: [&str; 6] = [
    "delivery/splunk/logs/http",
    "faults/long-outage/splunk",
    "platform/mig",
    "security/restart",
    "rotation.yaml",
    "security/secret-files",
];

fn in_front_of_the_collector(folder: &Folder, flags: &str) -> String {
    let entry_point = folder.entry_point(&format!(r#"exec '{BYOO}' sidecar {flags} "$@""#));
    format!("{entry_point},collector={}", provided("BYOO_TEST_COLLECTOR"))
}

fn passes_the_cases(folder: &Folder, subject: &str) {
    let rotation = "supervised: true
workload: { send: { logs: 0 } }
telemetry: [provider: SPLUNK]
steps: [secrets: rotate, secrets: revoke-old, send: { logs: 10 }]
expect: [delivered: { at_least: 10 }]";
    folder.write("rotation.yaml", rotation);
    let restarts = "{ cause: It restarts., cases: [rotation], outcome: port-closed, at_most: 1 }";
    folder.write("known.yaml", format!("- {restarts}"));
    let args = [&["run", "--subject", subject, "--known", "known.yaml"], &CASES[..]].concat();
    folder.byoo(&args).exits(0).says(&["8 passed"]);
}

#[test]
#[ignore = "needs namespaces and a real Collector"]
fn an_entry_point_finds_the_collector_at_nvidias_path() {
    let folder = Folder::new();
    let subject = in_front_of_the_collector(&folder, "--collector /app/otelcol-contrib");
    passes_the_cases(&folder, &subject);
    folder.byoo(&["run", CASES[0], "--subject", &subject, "--no-namespaces"]).exits(3);
}

#[test]
#[ignore = "needs namespaces and a real Collector"]
fn an_entry_point_that_runs_another_collector_than_the_named_one_gives_no_verdict() {
    let folder = Folder::new();
    let subject = in_front_of_the_collector(&folder, "");
    folder.byoo(&["run", CASES[0], "--subject", &subject]).exits(3).says(&["/app/otelcol-contrib"]);
}

#[test]
#[ignore = "needs .ci/with-engine"]
fn an_image_renders_supervises_and_rotates() {
    provided("DOCKER_HOST");
    passes_the_cases(&Folder::new(), IMAGE);
}
