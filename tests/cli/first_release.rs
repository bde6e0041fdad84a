//! Files that release 0.1.0 wrote still open whole. They must never be made again by a later one.

use crate::support::up::Up;
use crate::support::{Folder, Outcome};

/// A copy of them, beside the scenarios and pages that they were made from.
fn files() -> Folder {
    let (folder, root) =
        (Folder::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/fixtures/0.1.0"));
    for file in walkdir::WalkDir::new(root).into_iter().map(Result::unwrap) {
        if file.file_type().is_file() {
            let name = file.path().strip_prefix(root).unwrap().to_str().unwrap();
            folder.write(name, std::fs::read(file.path()).unwrap());
        }
    }
    folder
}

fn byoo(folder: &Folder, line: &str) -> Outcome {
    folder.byoo(&line.split_whitespace().collect::<Vec<_>>())
}

#[test]
fn a_data_folder_keeps_its_tasks_and_runs_its_function_with_the_stored_secret() {
    let folder = files();
    let up = Up::start(&folder, &[]);
    up.announces("function chat: started");
    up.announces("collector: stored");
    up.shell("byoo telemetry list").exits(0).says(&["hec", "SPLUNK"]);
    let task = "ceacfd05-f727-431f-9adf-8413b8cd07ff";
    up.shell(&format!("byoo task get {task}")).exits(0).says(&["tune", "COMPLETED"]);
    let flags = "--name next --image registry.test/i:1 --gpu H100 --instance-type small";
    up.shell(&format!("byoo task create {flags} --result-strategy NONE")).exits(0);
    up.announces("task next: started");
}

#[test]
fn records_keep_their_verdicts_and_findings() {
    let folder = files();
    byoo(&folder, "report run.json")
        .exits(1)
        .says(&["5 log records rejected", "1 passed, 1 failed"]);
    byoo(&folder, "report bench.json").exits(3).says(&["1,630", "the harness was the limit"]);
    byoo(&folder, "report gate.json").exits(1).says(&["lost the label modelName"]);
}

#[test]
fn fixtures_are_compared() {
    let folder = files();
    let check = "golden check metrics.yaml --folder golden --format json";
    let result = byoo(&folder, check).exits(0).json();
    assert!(result["not_checked"].is_array() && result["byoo_version"].is_string());
    let fixture = "golden/embedded/otel-collector-vm.yaml";
    folder.write(fixture, folder.read(fixture).replace("modelName", "model"));
    byoo(&folder, check).exits(1).says(&["modelName"]);
}

#[test]
fn a_known_file_works_after_the_changelog_s_upgrade_step() {
    let folder = files();
    let run = "run rejected.yaml --known known.yaml";
    byoo(&folder, &format!("{run} --write-known known.yaml")).exits(1).says(&["has no size"]);
    byoo(&folder, run).exits(0).says(&["not yet explained; SPLUNK turned them away"]);
}

#[test]
fn an_accept_file_accepts_its_change() {
    let gate = "gate metrics.yaml --baseline embedded --candidate embedded --only compatibility \
        --baseline-page nvidia-dcgm-exporter=old.prom --candidate-page nvidia-dcgm-exporter=new.prom";
    byoo(&files(), &format!("{gate} --accept accept.yaml"))
        .exits(0)
        .says(&["1 change is accepted"]);
}
