//! `--known` and `--write-known`.

use crate::support::Folder;

/// The vendor rejects `rejected` of 200 logs.
fn scenario(rejected: u32, check: &str) -> String {
    format!(
        "workload: {{ send: {{ logs: 200 }} }}
telemetry: [{{ provider: OTEL_COLLECTOR, types: [LOGS] }}]
steps: [fault: {{ partial_success: {rejected}, requests: 1 }}]
expect: [delivered: {check}]"
    )
}

const WITH_KNOWN: [&str; 4] = ["run", "s.yaml", "--known", "known.yaml"];

#[test]
fn an_excuse_drafted_from_one_item_excuses_one_item_and_leaves_at_least_on() {
    let folder = Folder::new();
    folder.write("s.yaml", scenario(1, "{}"));
    folder.byoo(&["run", "s.yaml", "--write-known", "known.yaml"]).exits(1);
    assert!(folder.read("known.yaml").contains("at_most: 1\n"));
    folder.byoo(&WITH_KNOWN).exits(0);
    folder.write("s.yaml", scenario(200, "{}"));
    folder.byoo(&WITH_KNOWN).exits(1).says(&["excuses at most 1, and this case has 200"]);
    folder.write("s.yaml", scenario(1, "{ at_least: 200 }"));
    folder.byoo(&WITH_KNOWN).exits(1).says(&["199 items were delivered, not at least 200"]);
}

#[test]
fn a_file_of_the_first_release_opens_and_is_mended_in_place() {
    let folder = Folder::new();
    folder.write("s.yaml", scenario(3, "{}"));
    let first_form = "\
# Ours.
- cause: explained
  cases: [s]
  outcome: rejected
  kinds: [text-body]
- { cause: not run, cases: [delivery/datadog], outcome: lost }
";
    folder.write("known.yaml", first_form);
    let mend = [&WITH_KNOWN[..], &["--write-known", "known.yaml"]].concat();
    folder.byoo(&mend).exits(1).says(&["known.yaml:2", "add `at_most: 3`"]);
    assert_eq!(folder.read("known.yaml"), first_form.replace("[s]\n", "[s]\n  at_most: 3\n"));
    folder.byoo(&WITH_KNOWN).exits(0);
}

#[test]
fn a_misspelt_outcome_or_case_is_named() {
    let folder = Folder::new();
    folder.write("s.yaml", scenario(1, "{ rejected: 1 }"));
    folder.write("known.yaml", "- { cause: x, cases: [s], outcome: lsot, at_most: 1 }");
    folder.byoo(&WITH_KNOWN).exits(2).says(&["`lsot`", "`lost`"]);
    let patterns = "[delivery/splunk, delivery/spulnk]";
    folder.write("known.yaml", format!("- {{ cause: x, cases: {patterns}, outcome: lost }}"));
    let run = folder.byoo(&WITH_KNOWN).exits(0).says(&["`delivery/spulnk` at known.yaml:1"]);
    assert!(!run.stdout.contains("`delivery/splunk`"), "{}", run.stdout);
}

#[test]
fn nothing_excuses_a_subject_or_renderer_that_never_ran() {
    for broken in [["--subject", "collector:/bin/false"], ["--renderer", "/bin/false"]] {
        let folder = Folder::new();
        folder.write("s.yaml", scenario(1, "{}"));
        let entry =
            |outcome| format!("- {{ cause: x, cases: [s], outcome: {outcome}, at_most: 9 }}\n");
        folder.write("known.yaml", entry("did-not-start") + &entry("not-rendered"));
        folder.byoo(&[&WITH_KNOWN[..], &broken].concat()).exits(3).says(&["nothing excuses"]);
    }
}

#[test]
fn a_run_that_skips_every_case_is_inconclusive() {
    let folder = Folder::new();
    folder.write("s.yaml", scenario(1, "{}"));
    let entry = "- { cause: x, cases: [s], outcome: unsupported, kinds: [otlp], at_most: 1 }";
    folder.write("known.yaml", entry);
    let lacking = folder.script_subject("lacking", r#"echo 'unknown type: "otlp"'; exit 1"#);
    let run = folder.byoo(&[&WITH_KNOWN[..], &["--subject", &lacking]].concat());
    run.exits(3).says(&["1 skipped as known", "Not checked", "no component `otlp`"]);
}

#[test]
fn an_included_file_excuses_too_and_is_never_rewritten() {
    let folder = Folder::new();
    let base = "- { cause: theirs, cases: [s], outcome: rejected, kinds: [text-body], at_most: 3 }";
    folder.write("more/base.yaml", base);
    folder.write("known.yaml", "- include: more/base.yaml\n");
    folder.write("s.yaml", scenario(3, "{}"));
    let write = [&WITH_KNOWN[..], &["--write-known", "known.yaml"]].concat();
    folder.byoo(&write).exits(0).says(&["theirs"]);
    assert_eq!(folder.read("known.yaml"), "- include: more/base.yaml\n");

    folder.write("s.yaml", scenario(4, "{}"));
    folder.byoo(&write).exits(1).says(&["base.yaml:1", "at most 3"]);
    assert!(folder.read("known.yaml").starts_with("- include: more/base.yaml\n- cause"));
    assert_eq!(folder.read("more/base.yaml"), base);
    folder.byoo(&WITH_KNOWN).exits(0);

    folder.write("more/base.yaml", "- include: ../known.yaml");
    folder.byoo(&WITH_KNOWN).exits(2).says(&["cannot include another"]);
}
