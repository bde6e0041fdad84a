//! Images as subjects. `.ci/with-engine` starts the engine and imports them.

use std::process::{Command, Stdio};

use crate::support::{Folder, eventually, provided};

const SUBJECT: &str = "image:byoo.test/otelcol,entrypoint=/app/otelcol-contrib";

/// The containers that mount something below `folder`.
fn containers(folder: &Folder) -> usize {
    let mut list = Command::new("docker");
    list.env("DOCKER_HOST", provided("DOCKER_HOST"));
    let output =
        list.args(["ps", "--all", "--no-trunc", "--format", "{{.Mounts}}"]).output().unwrap();
    assert!(output.status.success());
    let mounts = String::from_utf8(output.stdout).unwrap();
    mounts.lines().filter(|line| line.contains(folder.path().to_str().unwrap())).count()
}

#[test]
#[ignore = "needs .ci/with-engine"]
fn a_killed_harness_leaves_no_container() {
    provided("DOCKER_HOST");
    let folder = Folder::new();
    folder.write(
        "slow.yaml",
        "telemetry: [provider: SPLUNK]\nsteps: [wait: { for: 100s }]\nexpect: [delivered: {}]",
    );
    let mut run = folder.command(&["run", "slow.yaml", "--subject", SUBJECT]);
    let mut harness = run.env("TMPDIR", folder.path()).stderr(Stdio::null()).spawn().unwrap();
    eventually("a container is there", || (containers(&folder) > 0).then_some(()));
    harness.kill().unwrap();
    harness.wait().unwrap();
    eventually("it is gone", || (containers(&folder) == 0).then_some(()));
}

#[test]
#[ignore = "needs .ci/with-engine"]
fn an_image_runs_under_the_supervisor() {
    provided("DOCKER_HOST");
    Folder::new().byoo(&["run", "security/restart", "--subject", SUBJECT]).exits(0);
}

#[test]
#[ignore = "needs .ci/with-engine"]
fn a_wrong_entry_point_leaves_no_verdict() {
    provided("DOCKER_HOST");
    let subject = "image:byoo.test/otelcol,entrypoint=/bin/sh";
    Folder::new()
        .byoo(&["run", "security/endpoint-text", "--subject", subject])
        .exits(3)
        .says(&["/bin/sh"]);
}
