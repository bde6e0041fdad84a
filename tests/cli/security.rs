//! Each security scenario fails once the behaviour of NVIDIA's sidecar is put back.

use crate::support::{BYOO, Folder};

/// How a test puts that behaviour back.
#[derive(Clone, Copy)]
enum Fault {
    /// Shell commands that run after our renderer, with `$secrets` and `$config` set.
    Files(&'static str),
    /// A variable as NVIDIA's renderer understands it.
    Variable(&'static str),
    /// Shell commands that run before each start of the embedded pipeline, which then counts as a
    /// given Collector: rotation restarts it.
    Collector(&'static str),
}

const UNESCAPE_SECRETS: Fault = Fault::Files(r#"sed -i 's/\$\$/$/g' "$secrets"/*"#);
const ENRICH_FIRST: Fault =
    Fault::Files(r#"sed -i '/- logchunk/{h;d}; /- attributes.add-metadata/G' "$config""#);

/// A case, a fault, and an outcome that the case must then report.
const FAULTS: &[(&str, Fault, &str)] = &[
    ("secret-text/variable", UNESCAPE_SECRETS, "rejected"),
    ("secret-text/dollars", UNESCAPE_SECRETS, "rejected"),
    ("endpoint-text", Fault::Files(r#"sed -i 's/a\$\$\$\$b/a$$b/' "$config""#), "lost"),
    ("line-ending", Fault::Files(r#"echo >> "$secrets"/grafana-cloud-1-apiKey"#), "rejected"),
    ("secret-files", Fault::Files(r#"chmod 644 "$secrets"/*"#), "secret-file-mode"),
    (
        "secret-files",
        Fault::Files(r#"mv "$secrets"/*outside "$secrets"/.."#),
        "secret-outside-folder",
    ),
    (
        "secret-file-names",
        Fault::Files(
            r#"mv "$secrets"/*@token "$secrets"/team-apiKey; sed -i s/@token// "$config""#,
        ),
        "rejected",
    ),
    ("workload-type", Fault::Variable("NVCF_WORKLOAD_TYPE=helm"), "rendered"),
    ("chunks/2-mb", ENRICH_FIRST, "attribute"),
    ("chunks/2-mb", Fault::Files(r#"sed -i '/- logchunk/d' "$config""#), "request-too-large"),
    ("sampled-chunks", ENRICH_FIRST, "altered"),
    ("rotation/tokens", Fault::Collector(""), "port-closed"),
    ("rotation-in-an-outage", Fault::Collector("export BYOO_SHUTDOWN_GRACE=0"), "lost"),
    // The supervisor is ended at the second start, so nothing replaces the dead collector.
    (
        "restart",
        Fault::Collector(r#"mkdir "$0.started" || { kill $PPID; exit; }"#),
        "not-restarted",
    ),
];

#[test]
fn each_scenario_fails_with_nvidias_behaviour() {
    // The runs mostly wait, so they go side by side.
    std::thread::scope(|scope| {
        for &(case, fault, outcome) in FAULTS {
            scope.spawn(move || assert_fails(case, fault, outcome));
        }
    });
}

fn assert_fails(case: &str, fault: Fault, outcome: &str) {
    let folder = Folder::new();
    let prepare = format!(r#"'{BYOO}' sidecar --prepare-only "$@""#);
    let renderer = |body: String| {
        folder.write("renderer.sh", body);
        ["--renderer".to_owned(), format!("sh '{}/renderer.sh'", folder.path().display())]
    };
    let [flag, value] = match fault {
        Fault::Files(edit) => renderer(format!("{prepare} || exit\nsecrets=$4 config=$8\n{edit}")),
        Fault::Variable(setting) => renderer(format!("{setting} {prepare}")),
        Fault::Collector(first) => {
            let body = format!("{first}\nexec '{BYOO}' collector \"$@\"");
            ["--subject".to_owned(), folder.running_subject("collector.sh", &body)]
        }
    };
    let name = format!("security/{case}");
    let run = folder.byoo(&["run", &name, "--case", &name, "--format", "json", &flag, &value]);
    let report = run.exits(1).json();
    let findings = report["cases"][0]["findings"].as_array().unwrap();
    assert!(findings.iter().any(|finding| finding["outcome"] == outcome), "{case}: {findings:#?}");
}

#[test]
fn a_renderer_that_is_missing_or_refuses_leaves_no_verdict() {
    let run =
        |renderer| Folder::new().byoo(&["run", "security/endpoint-text", "--renderer", renderer]);
    run("./no-such-renderer").exits(3).says(&["the renderer cannot be run", "no-such-renderer"]);
    run("sh -c 'echo out of ink; exit 7'").exits(3).says(&["exit status: 7: out of ink"]);
    run("'unclosed").exits(2);
}

#[test]
fn an_image_without_an_engine_leaves_no_verdict() {
    let folder = Folder::new();
    let mut run = folder.command(&["run", "delivery", "--subject", "image:otelcol.test/collector"]);
    // With no home, no settings file can name another engine.
    run.env("HOME", folder.path());
    run.env("DOCKER_HOST", format!("unix://{}/none.sock", folder.path().display()));
    let outcome = crate::support::Outcome::from(run.output().unwrap());
    outcome.exits(3).says(&["an image needs a container engine"]);
}

#[test]
fn a_renderer_that_moves_a_port_or_drops_the_health_check_fails() {
    let moved = Fault::Files(r#"sed -i 's/\S*:14358/0.0.0.0:4318/' "$config""#);
    let dropped = Fault::Files(r#"sed -i '/- healthcheckv2/d' "$config""#);
    assert_fails("endpoint-text", moved, "wrong-port");
    assert_fails("endpoint-text", dropped, "wrong-port");
}
