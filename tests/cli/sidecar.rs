//! `byoo render` and `byoo sidecar`, as a pod would run them.

use std::process::{Child, Command, Stdio};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Folder, Outcome, eventually};

const INPUT: &str = r#"{"telemetries": {"tracesTelemetry":
    {"provider": "SERVICENOW", "protocol": "grpc", "name": "now", "endpoint": "now.test:443"}}}"#;

fn in_a_pod(folder: &Folder, args: &[&str]) -> Command {
    let mut command = folder.command(args);
    command.envs([
        ("NVCF_BACKEND_TYPE", "non-gfn"),
        ("NVCF_WORKLOAD_TYPE", "container"),
        ("NVCF_NAMESPACE", "nvcf-backend"),
        ("NVCF_INSTANCE_ID", "0-sr-1"),
        ("NVCT_TASK_ID", "task-1"),
    ]);
    command
}

fn sidecar(folder: &Folder, collector: &str) -> Command {
    let mut command = in_a_pod(folder, &["sidecar", "--enable-metric-service=false"]);
    command.args(["--byoo-accounts-secrets", "accounts.json", "--byoo-secrets-folder", "secrets"]);
    command.args(["--otel-config-path", "config.yaml", "--collector", collector]);
    command.args(["--telemetries", &BASE64_STANDARD.encode(INPUT)]);
    command
}

fn outcome(command: &mut Command) -> Outcome {
    command.output().unwrap().into()
}

/// Ends a sidecar, and with it its collector, even if the test fails.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        kill_process(Pid::from_child(&self.0), Signal::TERM).ok();
        self.0.wait().ok();
    }
}

#[test]
fn render_reads_a_file_as_an_editor_saves_it() {
    let folder = Folder::new();
    folder.write("clean.json", INPUT);
    folder
        .write("saved.json", format!("\u{feff}{}\r\n", INPUT.replace("SERVICENOW", "ServiceNow")));
    let render =
        |file| outcome(&mut in_a_pod(&folder, &["render", "--telemetries", file])).exits(0);
    assert_eq!(
        render("saved.json").says(&["otlp/SERVICENOW-now-traces"]).stdout,
        render("clean.json").stdout
    );
}

#[test]
fn a_wrong_launch_exits_at_once() {
    let folder = Folder::new();
    let mut unknown_type = sidecar(&folder, "true");
    outcome(unknown_type.env("NVCF_WORKLOAD_TYPE", "function")).exits(2).says(&["container, helm"]);
    folder.write("accounts.json", "{");
    outcome(&mut sidecar(&folder, "true")).exits(2).says(&["accounts secrets"]);
    folder.write("accounts.json", r#"{"now": "token"}"#);
    outcome(&mut sidecar(&folder, "./missing")).exits(3).says(&["cannot run ./missing"]);
}

#[test]
fn only_a_usable_change_to_an_attached_secret_reaches_the_collector() {
    let folder = Folder::new();
    let script =
        r#"echo "$(grep -o '[a-z-]*-token: ' "$2")$(cat secrets/now)" >> starts; exec sleep 600"#;
    folder.script_subject("collector.sh", script);
    let log = std::fs::File::create(folder.write("log", "")).unwrap();
    let running = Running(
        sidecar(&folder, "./collector.sh").stdout(Stdio::null()).stderr(log).spawn().unwrap(),
    );
    let until = |file: &str, text: &str| {
        let content = || std::fs::read_to_string(folder.path().join(file)).ok();
        eventually(text, || content().filter(|so_far| so_far.contains(text)))
    };
    let mount = |json: &str| {
        std::fs::rename(folder.write("next.json", json), folder.path().join("accounts.json"))
            .unwrap();
    };

    until("log", "Waiting for the secrets");
    mount(r#"{"now": "first"}"#);
    until("starts", "first");
    mount(r#"{"now": {"wrong": "shape"}}"#);
    until("log", "Keeping the current secrets");
    mount(r#"{"now": "first", "other": "unrelated"}"#);
    until("secrets/other", "unrelated");
    mount(r#"{"now": "otel_second"}"#);
    let starts = until("starts", "second");
    drop(running);

    assert_eq!(starts, "lightstep-access-token: first\notel-token: otel_second\n");
    assert!(!folder.path().join("secrets/other").exists());
}

#[test]
fn a_config_that_can_never_start_is_bad_input() {
    let folder = Folder::new();
    folder.write("accounts.json", r#"{"now": "token"}"#);
    folder.script_subject("refuses.sh", "echo 'no such extension' >&2; exit 1");
    let parts = ["no such extension", "cannot start with this configuration"];
    outcome(&mut sidecar(&folder, "./refuses.sh")).exits(2).says(&parts);

    folder.write("config.yaml", "exporters: { nonesuch: {} }");
    let mut embedded = in_a_pod(&folder, &["sidecar", "--enable-metric-service=false"]);
    embedded.args(["--byoo-accounts-secrets", "accounts.json", "--byoo-secrets-folder", "secrets"]);
    embedded.args(["--otel-config-path", "config.yaml", "--telemetries", ""]);
    assert!(!outcome(&mut embedded).exits(2).says(&parts[1..]).stderr.contains("Restarting"));
}

#[test]
fn a_killed_sidecar_takes_its_collector_and_what_that_started() {
    let folder = Folder::new();
    folder.write("accounts.json", r#"{"now": "token"}"#);
    folder
        .script_subject("wrapper.sh", "trap '' TERM; sleep 120 & echo $! >next; mv next pid; wait");
    let mut running = sidecar(&folder, "./wrapper.sh").stderr(Stdio::null()).spawn().unwrap();
    let pid = eventually("it starts", || std::fs::read_to_string(folder.path().join("pid")).ok());
    running.kill().unwrap();
    running.wait().unwrap();
    // A process that nothing has reaped has an empty command line.
    let command_line =
        || std::fs::read(format!("/proc/{}/cmdline", pid.trim())).unwrap_or_default();
    eventually("it has ended", || command_line().is_empty().then_some(()));
}
