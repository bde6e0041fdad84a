//! `byoo probe`: its files, flags, output and exit codes.

use std::sync::Arc;

use byoo_contract::{Provider, SecretValue};
use byoo_mocks::pki::Authority;
use byoo_mocks::vendors::{Record, Refusal, Sink, Vendor, VendorOptions};
use tokio::runtime::Runtime;

use crate::support::{Folder, Outcome};

const TOKEN: &str = "a-token-for-tests";

struct Nowhere;

impl Sink for Nowhere {
    fn stored(&self, _: Vec<Record>) {}
    fn refused(&self, _: Vec<Record>, _: &Refusal) {}
}

fn splunk() -> (Vendor, Runtime) {
    let secret = Some(SecretValue::Text(TOKEN.into()));
    let options = VendorOptions { provider: Provider::Splunk, secret, ..VendorOptions::default() };
    let (address, authority) = (([127, 0, 0, 1], 0).into(), Arc::new(Authority::new().unwrap()));
    let runtime = Runtime::new().unwrap();
    let vendor = runtime.block_on(Vendor::listen(options, address, authority, Arc::new(Nowhere)));
    (vendor.unwrap(), runtime)
}

fn probe(provider: &str, endpoint: &str, secret: &str, flags: &str) -> Outcome {
    let folder = Folder::new();
    folder.write("secret", secret);
    let mut args =
        vec!["probe", "--provider", provider, "--endpoint", endpoint, "--secret-file", "secret"];
    args.extend(["--keep", "."].iter().filter(|_| !flags.contains("--keep")));
    args.extend(flags.split_whitespace());
    let outcome = folder.byoo(&args);
    assert!(!format!("{}{}", outcome.stdout, outcome.stderr).contains(TOKEN));
    outcome
}

/// Leaves first contact and its reply.
const BRIEF: &str = "--only url,reply.body --timeout 1m";

#[test]
fn a_secret_works_however_its_file_was_saved() {
    let (vendor, _runtime) = splunk();
    for secret in [format!("\u{feff}{TOKEN}\r\n\r\n"), format!("\"{TOKEN}\"\n")] {
        let outcome =
            probe("splunk", vendor.endpoint(), &secret, &format!("{BRIEF} --format json"));
        let record = outcome.exits(0).json();
        assert_eq!([&record["verdict"], &record["lanes"][0]["evidence"]], ["pass", "accepted"]);
        assert!(record["lanes"][0]["ledger"].is_null());
    }
    let strict = probe("SPLUNK", vendor.endpoint(), TOKEN, &format!("{BRIEF} --fail-on should"));
    strict.exits(1).says(&["url.encrypted", "SHOULD: ", "storage not checked"]);
}

#[test]
fn a_failure_shows_the_exchange_the_consequence_and_the_fix() {
    let (vendor, _runtime) = splunk();
    let report =
        probe("SPLUNK", vendor.endpoint(), "another-token", "--timeout 1m").exits(1).stdout;
    let varying =
        regex::Regex::new(r":\d{4,5}|\d+ B|[\d.]+ s|probe[0-9a-f]{12}|/[\d.]+'|started .*")
            .unwrap();
    insta::assert_snapshot!(varying.replace_all(&report, "…"), @r#"
    FAIL logs/auth.accepted  it got HTTP 403
      MUST: The credential is accepted
      sent: POST http://127.0.0.1…/services/collector (application/json, gzip, …): one item
      got: HTTP 403 application/json: {"text":"Invalid token","code":4}
      sent: POST http://127.0.0.1…/services/collector (application/json, gzip, …): one item
      got: HTTP 403 application/json: {"text":"Invalid token","code":4}
      effect: BYOO drops every batch. Nothing arrives.
      fix: Check the secret, and that it may write this signal.
      repeat: curl -i -H 'content-type: application/json' -H 'user-agent: byoo-probe… -H 'content-encoding: gzip' -H "authorization: Splunk $BYOO_SECRET" --data-binary @./byoo-…/logs-auth.accepted.body http://127.0.0.1…/services/collector
      source: NVIDIA's BYOO guide, and the Collector configuration that BYOO renders

    Verdicts
      Host       Signal  Works with BYOO  Conforms  Checks passed  Evidence
      127.0.0.1  logs    no               unknown            5/29  storage not checked

    subject embedded, marker byoo_probe=…, fails on must, …
    FAIL: SPLUNK http://127.0.0.1…/services/collector: 2 requests, … in …
    "#);
}

#[test]
fn a_dry_run_names_each_of_datadogs_hosts() {
    let flags =
        "--dry-run --skip traffic.batch --connect-to api.datadog.test=http://staging.test/dd";
    probe("DATADOG", "datadog.test", TOKEN, flags).exits(0).says(&[
        "POST https://http-intake.logs.datadog.test/api/v2/logs",
        "POST http://staging.test/dd/api/beta/sketches",
        "POST https://trace.agent.datadog.test/api/v0.2/traces",
        "Nothing was sent",
    ]);
}

#[test]
fn a_kratos_url_that_names_a_signal_is_probed_for_that_one() {
    let identity = Authority::new().unwrap().client("tenant").unwrap();
    let secret = serde_json::json!({ "clientCert": identity.certificate_pem(), "clientKey": identity.key_pem() });
    let flags = format!("{BRIEF} --dry-run --format json");
    let record =
        probe("KRATOS", "https://a.test/v1/traces", &secret.to_string(), &flags).exits(0).json();
    assert_eq!(
        [&record["lanes"][0]["signal"], &record["lanes"][1]],
        [&"TRACES".into(), &serde_json::Value::Null]
    );
}

#[test]
fn junit_fails_only_what_fails_the_run_and_a_saved_record_renders_again() {
    let ((vendor, _runtime), folder) = (splunk(), Folder::new());
    let files = ["junit", "html", "record"]
        .map(|flag| format!("--{flag} {}", folder.path().join(flag).display()));
    let flags = format!("{BRIEF} --only storage {} --readback-cmd true --wait 0", files.join(" "));
    let first = probe("SPLUNK", vendor.endpoint(), TOKEN, &flags).exits(1);
    assert_eq!(folder.byoo(&["report", "record"]).exits(1).stdout, first.stdout);

    let failed = regex::Regex::new(r#"<testcase name="([^"]+)"[^>]*>\s*<failure"#).unwrap();
    let junit = folder.read("junit");
    let names: Vec<_> = failed.captures_iter(&junit).map(|found| found[1].to_owned()).collect();
    assert_eq!(names, ["logs/storage.delivered", "logs/works"]);
    assert!(folder.read("html").contains("0 of 1 items found"));
}

#[test]
fn bad_input_is_named_before_anything_is_sent() {
    let broken_json = format!("{{\"apiKey\": {TOKEN}}}");
    let bad_pem = r#"{"clientCert": "a", "clientKey": "b"}"#;
    for (provider, secret, flags, words) in [
        ("SPLUNK", TOKEN, "--type METRICS", "SPLUNK does not take METRICS"),
        ("SPLUNK", TOKEN, "--skip auth.wrng", "did you mean `auth.wrong`"),
        ("SPLUNK", TOKEN, "--connect-to b.test=http://c.test", "BYOO sends to a.test"),
        ("SPLUNK", TOKEN, "--query-url http://c.test", "reads only metrics"),
        ("SPLUNK", TOKEN, "--load --load-rate 5000", "1 to 100,000 items"),
        ("SPLUNK", TOKEN, "--allow-redirect b.test", "expected https://"),
        ("SPLUNK", TOKEN, "--ca-file secret", "not valid PEM"),
        ("SPLUNK", " \n", "", "non-empty string"),
        ("GRAFANA_CLOUD", TOKEN, "", "must be a JSON object"),
        ("GRAFANA_CLOUD", &broken_json, "", "no JSON object"),
        ("KRATOS", bad_pem, "", "missing required fields [collectorId]"),
        ("PROMETHEUS", bad_pem, "", "not valid PEM"),
    ] {
        probe(provider, "https://a.test", secret, &format!("--dry-run {flags}"))
            .exits(2)
            .says(&[words]);
    }
}

#[test]
fn every_report_names_what_was_skipped_and_calls_a_failed_should_a_warning() {
    let ((vendor, _runtime), folder) = (splunk(), Folder::new());
    let files = ["junit", "html", "markdown"]
        .map(|format| format!("--{format} {}", folder.path().join(format).display()));
    let flags = format!("--skip traffic.batch,net.idle --timeout 1m {}", files.join(" "));
    let terminal = probe("SPLUNK", vendor.endpoint(), TOKEN, &flags).exits(0).stdout;
    assert!(
        terminal.contains("traffic.batch, net.idle: left out by --skip")
            && terminal.contains("unknown"),
        "{terminal}"
    );
    for report in [terminal, folder.read("junit"), folder.read("html"), folder.read("markdown")] {
        assert!(
            report.contains("traffic.batch")
                && report.contains(env!("CARGO_PKG_VERSION"))
                && report.to_lowercase().contains("warning"),
            "{report}"
        );
    }
}

#[test]
fn a_drafted_known_file_excuses_its_failures_and_no_others() {
    let ((vendor, _runtime), folder) = (splunk(), Folder::new());
    let known = folder.path().join("known.yaml").display().to_string();
    let run = |flags: &str| {
        let flags =
            format!("--only storage --readback-cmd true --wait 0 --timeout 1m {flags} {known}");
        probe("SPLUNK", vendor.endpoint(), TOKEN, &flags)
    };
    run("--write-known").exits(1);
    run("--known").exits(0).says(&["KNOWN logs/storage.delivered", "not yet explained"]);
    run("--only traffic.kinds --known").exits(1);
    for (text, words) in [
        ("- { check: storage.deliverd, cause: a }", "did you mean `storage.delivered`"),
        ("- { check: storage, cause: a }", "not a group"),
        ("- { check: storage.once, cause: ' ' }", "needs its cause"),
    ] {
        folder.write("known.yaml", text);
        run("--known").exits(2).says(&[words]);
    }
}

#[test]
fn a_record_of_the_first_release_opens_with_its_skipped_and_blocked_checks() {
    let record = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/fixtures/probe-format-1.json");
    let outcome = Folder::new().byoo(&["report", record]).exits(1);
    assert!(!outcome.stdout.contains("INCONCLUSIVE"), "{}", outcome.stdout);
    outcome.says(&["FAIL logs/url.form", "reply.partial: --skip"]);
}
