//! `byoo run` and `byoo list`.

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use crate::support::{BYOO, Folder, Outcome};

const ONE_CASE: &str = "delivery/otel-collector/logs/http/task";

const REFUSED_FOR_GOOD: &str = "\
name: a refusal loses nothing
workload: { send: { logs: 30 } }
telemetry: [{ provider: OTEL_COLLECTOR, types: [LOGS] }]
steps: [fault: { status: 400 }]
expect:
  - delivered: { lost: 0 }
";

#[test]
fn json_has_the_documented_keys() {
    let record =
        Folder::new().byoo(&["run", ONE_CASE, "--seed", "7", "--format", "json"]).exits(0).json();
    assert_eq!((&record["verdict"], &record["seed"]), (&"pass".into(), &7.into()));
    let case = &record["cases"][0];
    assert_eq!(
        [&case["name"], &case["verdict"], &case["provider"]],
        [ONE_CASE, "pass", "OTEL_COLLECTOR"]
    );
    let counts = ["attempted", "acknowledged", "delivered", "lost", "duplicated", "unexpected"];
    assert_eq!(counts.map(|count| case["ledger"][count].as_u64().unwrap()), [40, 40, 40, 0, 0, 0]);
}

#[test]
fn a_failure_says_what_where_and_how_to_replay() {
    let folder = Folder::new();
    folder.write("refusal.yaml", REFUSED_FOR_GOOD);
    let outcome = folder
        .byoo(&["run", "refusal.yaml", "--keep", "kept", "--write-known", "known.yaml"])
        .exits(1)
        .says(&[
            "--> refusal.yaml:6:5",
            "- delivered: { lost: 0 }",
            "30 log records rejected",
            "ids: 0-29",
            "FAIL OTEL_COLLECTOR refused items for good: 400",
            "the subject logged: Exporting failed",
        ]);
    assert!(!outcome.stdout.contains('\x1b'), "a pipe gets no colour");
    assert!(folder.read("kept/refusal/config.yaml").contains("otlp_http"));

    let replay =
        outcome.stdout.lines().find_map(|line| line.trim().strip_prefix("replay: byoo ")).unwrap();
    let mut replay: Vec<_> = replay.split(' ').collect();
    replay.extend(["--known", "known.yaml"]);
    folder.byoo(&replay).exits(0).says(&["Known findings", "1 passed"]);
}

#[test]
fn a_fault_that_never_fires_is_inconclusive() {
    let folder = Folder::new();
    folder
        .write("late.yaml", REFUSED_FOR_GOOD.replace("status: 400", "status: 400, on_request: 99"));
    folder.byoo(&["run", "late.yaml"]).exits(3).says(&["late.yaml:4:", "never affected a request"]);
}

#[test]
fn a_subject_that_does_not_start_exits_3_with_its_last_lines() {
    let folder = Folder::new();
    folder
        .byoo(&["run", ONE_CASE, "--subject", "collector:./absent"])
        .exits(3)
        .says(&["cannot be started", "No such file"]);
    let quits = folder.script_subject("quits", "echo 'no licence found' >&2; exit 9");
    folder
        .byoo(&["run", ONE_CASE, "--subject", &quits])
        .exits(3)
        .says(&["exit status: 9", "no licence found"]);
    folder.write("short.yaml", format!("{REFUSED_FOR_GOOD}timeout: 3s"));
    let hangs = folder.running_subject("hangs", "echo 'warming up'; exec sleep 60");
    folder.byoo(&["run", "short.yaml", "--subject", &hangs]).exits(3).says(&["warming up"]);
}

#[test]
fn a_component_that_the_subject_lacks_is_unsupported() {
    let folder = Folder::new();
    let config = "
receivers: { otlp: { protocols: { http: } } }
processors: { tail_sampling: }
exporters: { debug: }
service: { pipelines: { logs: { receivers: [otlp], processors: [tail_sampling], exporters: [debug] } } }";
    folder.write("collector.yaml", config);
    folder.write("own.yaml", format!("{REFUSED_FOR_GOOD}config: collector.yaml"));
    folder.byoo(&["run", "."]).exits(3).says(&["the subject has no component `tail_sampling`"]);
}

#[test]
fn shards_share_out_every_case_once() {
    let names = |args: &[&str]| -> Vec<String> {
        let list =
            Folder::new().byoo(&[&["list", "--format", "json"], args].concat()).exits(0).json();
        list["cases"].as_array().unwrap().iter().map(|case| case["name"].to_string()).collect()
    };
    let (all, shares) =
        (names(&[]), ["1/3", "2/3", "3/3"].map(|shard| names(&["--shard", shard])).concat());
    assert_eq!(shares.len(), all.len());
    assert_eq!(BTreeSet::from_iter(shares), BTreeSet::from_iter(all));
}

#[test]
fn two_runs_at_once_by_a_user_who_is_not_root_both_pass() {
    const NOBODY: u32 = 65534;
    let folder = Folder::new();
    let is_root = rustix::process::geteuid().is_root();
    // Another user may not be able to reach the build folder. `cp` does the writing, since a file
    // that this process has open while another test forks cannot be executed.
    let program = if is_root { folder.path().join("byoo") } else { BYOO.into() };
    if is_root {
        std::fs::set_permissions(folder.path(), std::fs::Permissions::from_mode(0o755)).unwrap();
        assert!(Command::new("cp").arg(BYOO).arg(&program).status().unwrap().success());
    }
    let start = || {
        let mut command = Command::new(&program);
        command.args(["run", "delivery/otel-collector"]).current_dir(folder.path()).env_clear();
        if is_root {
            command.uid(NOBODY).gid(NOBODY);
        }
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    };
    for run in [start(), start()] {
        Outcome::from(run.wait_with_output().unwrap()).exits(0);
    }
}

#[test]
fn the_default_suite_checks_every_rule_and_names_no_other() {
    let list =
        |flags: &[&str]| Folder::new().byoo(&[&["list", "--format", "json"], flags].concat());
    let (cases, rules) = (list(&[]).exits(0).json(), list(&["--coverage"]).exits(0).json());
    let rules = rules["rules"].as_array().unwrap();
    let unchecked: Vec<_> = rules.iter().filter(|rule| rule["cases"][0].is_null()).collect();
    assert!(unchecked.is_empty(), "{unchecked:?}");
    let cases = cases["cases"].as_array().unwrap();
    for id in cases.iter().flat_map(|case| case["covers"].as_array().unwrap()) {
        assert!(rules.iter().any(|rule| rule["id"] == *id), "{id}");
    }
}
