//! `validate`, `print-config` and `components`.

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
    assert!(
        listing["processors"]
            .as_array()
            .unwrap()
            .iter()
            .any(|processor| processor["name"] == "logchunk")
    );
}

#[test]
fn printed_settings_have_defaults_and_no_secret() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let more = "exporters:
  datadog: {api: {key: abcdef99}}
  splunk_hec: {endpoint: 'https://u:hunter2@a.test', token: hunter2, sending_queue: {batch: {min_size: 5}}}
  azuremonitor: {connection_string: 'InstrumentationKey=hunter2;IngestionEndpoint=https://a.test'}";
    let extensions = "extensions: {basicauth: {client_auth: {username: u, password: hunter2}}}";
    let yaml = GOOD.replace("token", "hunter2").replace("exporters:\n", &format!("{more}\n"));
    std::fs::write(&file, yaml + extensions).unwrap();
    let print = |format| {
        let arguments = ["print-config", "--format", format, "--config"];
        let output = Command::new(EMBEDDED).args(arguments).arg(file.path()).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(
            output.status.success() && !text.contains("hunter2") && !text.contains("abcdef99"),
            "{text}"
        );
        serde_saphyr::from_str::<serde_json::Value>(&text).unwrap()
    };
    let printed = print("yaml");
    let exporter = &printed["exporters"]["otlp_http"];
    assert_eq!(exporter["headers"][0]["name"], "authorization");
    assert_eq!(exporter["retry_on_failure"]["initial_interval"], "5s");
    assert_eq!(exporter["sending_queue"]["queue_size"], 10);
    assert_eq!(exporter["compression"], "gzip");
    assert_eq!(printed["exporters"]["splunk_hec"]["sending_queue"]["batch"]["min_size"], 5);
    assert_eq!(printed["processors"]["batch"]["send_batch_size"], 8192);
    assert_eq!(print("json")["processors"]["batch"]["timeout"], 1_000_000_000);
}
