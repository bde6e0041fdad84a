//! Mistakes in what a user gives exit with 2, and say where.

use crate::support::Folder;

#[test]
fn every_mistake_in_a_scenario_is_reported_at_once() {
    let folder = Folder::new();
    folder.write(
        "mistakes.yaml",
        "\
workload:
  knd: task
  send: { logs: many }
telemetry:
  - provider: DATADGO
  - provider: SPLUNK
    types: [METRICS]
steps:
  - falt: { status: 503 }
expect:
  - delivered: { lots: 0 }
",
    );
    insta::assert_snapshot!(folder.byoo(&["run", "mistakes.yaml"]).exits(2).stderr);
}

#[test]
fn a_scenario_that_could_pass_without_checking_is_refused() {
    const SPLUNK: &str = "telemetry: [{ provider: SPLUNK }]\n";
    const EXPECT: &str = "expect: [delivered: {}]\n";
    let folder = Folder::new();
    for (scenario, why) in [
        (SPLUNK.to_owned(), "expects nothing"),
        (
            format!("{SPLUNK}{EXPECT}workload: {{ send: {{ spans: 5 }} }}"),
            "no endpoint is attached for TRACES",
        ),
        (
            format!("{SPLUNK}{EXPECT}steps: [fault: {{ provider: DATADOG, status: 503 }}]"),
            "no endpoint in `telemetry`",
        ),
        (format!("{SPLUNK}{EXPECT}{EXPECT}"), "given twice"),
        ("[".repeat(65) + &"]".repeat(65), "64 levels of nesting"),
        (format!("{SPLUNK}{EXPECT}config: absent.yaml"), "cannot read absent.yaml"),
        (
            format!(
                "{SPLUNK}matrix: {{ row: {{ a: {{ lost: 1 }} }} }}\nexpect: [delivered: {{ lost: $row.lsot }}]"
            ),
            "no value of the axis",
        ),
        (
            format!(
                "{EXPECT}matrix: {{ provider: [SPLUNK, DATADOG], signal: [TRACES] }}\ntelemetry: [{{ provider: $provider, types: [$signal] }}]"
            ),
            "SPLUNK does not take TRACES",
        ),
    ] {
        folder.write("scenario.yaml", scenario);
        folder.byoo(&["run", "scenario.yaml"]).exits(2).says(&[why]);
    }
}

#[test]
fn a_name_that_selects_nothing_is_no_pass() {
    let folder = Folder::new();
    folder.byoo(&["run", "delivery/kratso"]).exits(2).says(&["did you mean `delivery/kratos`?"]);
    folder.byoo(&["run", "delivery", "--case", "faults"]).exits(2).says(&["no case is left"]);
    folder.write("delivery/notes.txt", "");
    folder.byoo(&["run", "delivery"]).exits(2).says(&["both a path and the name"]);
    folder.byoo(&["run", "./delivery"]).exits(2).says(&["holds no scenario file"]);
}

#[test]
fn an_oversized_scenario_is_refused() {
    let folder = Folder::new();
    folder.write("large.yaml", "# padding\n".repeat(200_000));
    folder.byoo(&["run", "large.yaml"]).exits(2).says(&["larger than the limit of 1.0 MiB"]);
}

#[test]
fn a_folder_of_scenarios_reads_the_same_as_editors_leave_it() {
    let folder = Folder::new();
    let scenario = "case: $wire
matrix: { wire: { plain: {}, packed: { gzip: true } } }
workload: { send: { items: 1, gzip: $wire.gzip } }
telemetry: [provider: SPLUNK]
expect: [delivered: {}]";
    folder.write("mine/s.yaml", format!("---\n{scenario}\n---\n"));
    folder.write("mine/._s.yaml", b"\0\x05\x16\xb0");
    folder.write("mine/.github/workflow.yaml", "on: push");
    std::os::unix::fs::symlink("me@host.1", folder.path().join("mine/.#s.yaml")).unwrap();
    folder.byoo(&["list", "mine"]).exits(0).says(&["mine/plain", "mine/packed"]);
    folder.write("mine/s.yaml", format!("{scenario}\n---\n{scenario}"));
    folder.byoo(&["list", "mine"]).exits(2).says(&["a second document", "s.yaml:7"]);
}

#[test]
fn a_report_that_cannot_be_written_is_refused_before_the_run() {
    let folder = Folder::new();
    folder.write("file", "");
    for (flag, path) in [("--junit", "file/junit.xml"), ("--html", "."), ("--record", "/proc/a/b")]
    {
        let refusal = folder.byoo(&["run", "delivery", flag, path]).exits(2).says(&[flag, path]);
        assert_eq!(refusal.stdout, "");
    }
}
