//! Wrong credentials in a run, and `byoo mock`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use byoo_contract::Provider;
use byoo_wire::transport::Transport;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::support::{Folder, Outcome};

#[test]
fn a_wrong_credential_fails_each_provider_and_shows_nowhere() {
    let folder = Folder::new();
    let providers = Provider::NAMES.join(", ");
    folder.write(
        "wrong.yaml",
        format!(
            "matrix: {{ provider: [{providers}] }}
workload: {{ send: {{ items: 5 }} }}
telemetry: [{{ provider: $provider, wrong_secret: true }}]
env: {{ BYOO_SHUTDOWN_GRACE: 10ms }}
expect: [delivered: {{}}]"
        ),
    );
    // The subject's own files are the only place where the registered secrets can be learnt.
    let subject = folder.running_subject(
        "subject",
        &format!(
            "for file in \"$ESS_SECRETS_PATH\"/*; do case $file in *-clientCert|*Id|*Endpoint) ;; *) \
             cat \"$file\" >\"{0}/secret-$$-${{file##*/}}\" ;; esac; done
             exec '{1}' collector \"$@\" >'{0}/log-'$$ 2>&1",
            folder.path().display(),
            crate::support::BYOO,
        ),
    );
    let arguments = ["run", "wrong.yaml", "--subject", &subject, "--format", "json", "--jobs", "9"];
    let outcome = folder.byoo(&arguments).exits(1);
    let record = outcome.json();
    assert_eq!(record["cases"].as_array().unwrap().len(), Provider::ALL.len());
    for case in record["cases"].as_array().unwrap() {
        assert_eq!(
            (&case["verdict"], &case["ledger"]["delivered"]),
            (&"fail".into(), &0.into()),
            "{case}"
        );
    }

    let files = |prefix: &str| -> Vec<String> {
        let names =
            std::fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().file_name());
        let names = names.map(|name| name.into_string().unwrap());
        names.filter(|name| name.starts_with(prefix)).map(|name| folder.read(&name)).collect()
    };
    let shown = [outcome.stdout, outcome.stderr, files("log-").concat()].concat();
    let secrets = files("secret-");
    assert!(secrets.len() >= Provider::ALL.len() && !files("log-").concat().is_empty());
    for line in secrets
        .iter()
        .flat_map(|secret| secret.lines())
        .filter(|secret| !secret.starts_with("-----"))
    {
        assert!(!shown.contains(line));
    }
}

#[tokio::test]
async fn a_mock_prints_what_it_stores_and_why_it_refuses() {
    let folder = Folder::new();
    folder.write("token.txt", "\u{feff}right-token\r\n");
    let fault = "{ status: 503, requests: 1 }";
    let mut command = folder.command(&[
        "mock",
        "--provider",
        "splunk",
        "--secret-file",
        "token.txt",
        "--fault",
        fault,
    ]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    let greeting = log.next().unwrap();

    let client = Transport::default().http_client().unwrap();
    let mut statuses = Vec::new();
    for token in ["right-token", "wrong-token", "right-token"] {
        let request =
            client.post(greeting.rsplit(' ').next().unwrap()).body(r#"{"event":"hello"}"#);
        let reply = request.header("authorization", format!("Splunk {token}")).send().await;
        statuses.push(reply.ok().map(|reply| reply.status().as_u16()));
    }
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    let stored: Value = Outcome::from(child.wait_with_output().unwrap()).exits(0).json();
    assert_eq!(statuses, [503, 403, 200].map(Some));
    assert_eq!(stored["fields"]["event"], "hello");
    assert_eq!(
        log.collect::<Vec<_>>(),
        [
            "refused: 503 Service Unavailable (0 of 1 items stored)",
            "refused: 403 Invalid token (0 of 1 items stored)"
        ]
    );
}

#[test]
fn a_mock_needs_a_secret_that_fits_its_provider() {
    let folder = Folder::new();
    folder.write("token.txt", "a-token");
    folder.byoo(&["mock", "--provider", "SPLUNK"]).exits(2).says(&["--write-secret"]);
    let arguments = ["mock", "--provider", "GRAFANA_CLOUD", "--secret-file", "token.txt"];
    folder.byoo(&arguments).exits(2).says(&["must be a JSON object"]);
}
