//! `validate` and `components`.

use std::process::Command;

use crate::support::EMBEDDED;

const GOOD: &str = r#"
receivers:
  otlp: {protocols: {http: }}
processors:
  batch: {timeout: 1s}
  filter: {log_conditions: ['log.body == "x"']}
exporters:
  otlp_http:
    endpoint: https://vendor.test
    headers: {authorization: token}
    sending_queue: {queue_size: 10}
service:
  pipelines:
    logs: {receivers: [otlp], processors: [batch], exporters: [otlp_http]}
"#;

fn validate(yaml: &str) -> (Option<i32>, String) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, yaml).unwrap();
    let output =
        Command::new(EMBEDDED).args(["validate", "--config"]).arg(file.path()).output().unwrap();
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn a_file_is_valid_however_it_was_saved() {
    for yaml in [GOOD.to_owned(), format!("\u{feff}{}", GOOD.replace('\n', "\r\n"))] {
        assert_eq!(validate(&yaml), (Some(0), String::new()));
    }
}

#[test]
fn whatever_is_wrong_or_not_implemented_is_named() {
    for (good, bad, message) in [
        ("  batch: {", "  transform: {", "processors::transform: "),
        ("queue_size: 10", "storage: disk", "otlp_http::sending_queue: the setting `storage` is"),
        ("{http: }", "{http: {cors: }}", "otlp::protocols::http: the setting `cors` is"),
        ("timeout: 1s", "timeout: 5", "batch::timeout: `5` is not a length of time"),
        ("log.body ==", "Len(log.body) ==", "filter::log_conditions::0: `Len` is"),
        ("[batch]", "[batch/2]", "processors::batch/2: `service` uses it, but it is not defined"),
        ("service:", "connectors: {a: }\nservice:", "the setting `connectors` is"),
        ("https://vendor.test", "ftp://vendor.test", "endpoint: expected an http or https URL"),
        ("token", r#""hunter2\n""#, "headers::authorization: a header cannot hold a line break"),
        ("queue_size: 10", "queue_size: hunter2", "queue_size: expected usize"),
        ("token", "'${file:/nonexistent}'", "cannot read /nonexistent"),
        (
            "    headers",
            "    auth: {authenticator: basicauth}\n    headers",
            "no authenticator `basicauth`",
        ),
    ] {
        let (code, said) = validate(&GOOD.replace(good, bad));
        assert!(
            code == Some(2) && said.contains(message) && !said.contains("hunter2"),
            "{bad}: {said}"
        );
    }
}

#[test]
fn components_are_listed_in_the_collectors_shape() {
    let output = Command::new(EMBEDDED).arg("components").output().unwrap();
    let listing: serde_json::Value = serde_saphyr::from_slice(&output.stdout).unwrap();
    assert_eq!(listing["receivers"][0]["name"], "otlp");
    assert!(listing["processors"].as_array().unwrap().iter().any(|it| it["name"] == "logchunk"));
}
