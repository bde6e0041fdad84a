//! The tenant's commands, against `byoo up`.

use crate::support::up::Up;
use crate::support::{Folder, eventually};

const FUNCTION: &str = r#"{"name": "chat", "inferenceUrl": "/chat", "inferencePort": 8000, "containerImage": "registry.test/chat:1"}"#;
const TASK: &str = r#"{"name": "tune", "containerImage": "registry.test/tune:1", "resultHandlingStrategy": "NONE",
    "gpuSpecification": {"gpu": "H100", "instanceType": "small"}}"#;

/// Creates an endpoint with every flag that the guide uses.
fn create(name: &str, secret_file: &str) -> String {
    format!(
        "byoo telemetry create --name {name} --endpoint https://otel.example.com:4318 --provider OTEL_COLLECTOR \
         --type LOGS --type METRICS --type TRACES --secret-file {secret_file}"
    )
}

#[test]
fn a_function_and_a_task_deliver_to_the_endpoint_that_they_are_given() {
    let folder = Folder::new();
    folder.write("function.json", FUNCTION);
    folder.write("task.json", TASK);
    let up = Up::start(&folder, &[]);
    let id = up.shell(&create("team-otel", "data/mocks/OTEL_COLLECTOR")).exits(0).field("ID");
    let attach =
        format!("--logs-telemetry-id {id} --metrics-telemetry-id {id} --traces-telemetry-id {id}");

    let function = up.create_function(&format!("--input-file function.json {attach}"));
    let shown = up.shell(&format!("byoo function get {function}")).exits(0).says(&["Telemetries:"]);
    assert_eq!(["Logs", "Metrics", "Traces"].map(|signal| shown.field(signal)), [id.as_str(); 3]);
    assert_eq!(
        up.shell(&format!("byoo function deploy {function}")).exits(0).field("Status"),
        "ACTIVE"
    );
    up.announces("OTEL_COLLECTOR at https://otel.example.com:4318: stored");

    let task =
        up.shell(&format!("byoo task create --input-file task.json {attach}")).exits(0).field("ID");
    up.announces("task tune: completed");
    let shown = up.shell(&format!("byoo task get {task}")).exits(0);
    assert_eq!((shown.field("Status"), shown.field("Traces")), ("COMPLETED".into(), id.clone()));

    up.shell(&format!("byoo telemetry delete {id} --force"))
        .exits(2)
        .says(&["API error 400", "in use by Function"]);
    up.shell(&format!("byoo function delete {function}")).exits(0);
    up.announces("function chat: stopped");
    up.shell(&format!("echo no | byoo telemetry delete {id}")).exits(2);
    up.shell(&format!("echo yes | byoo telemetry delete {id}")).exits(0);
    up.shell("byoo telemetry list").exits(0).says(&["No telemetry endpoints"]);
    assert!(up.stop());
    assert!(!folder.read("up.log").contains("refused"));
}

#[test]
fn updating_a_secret_needs_a_key_with_both_scopes() {
    let folder = Folder::new();
    folder.write("token.txt", "a-private-token\n");
    let up = Up::start(&folder, &["--token", "the-admin-token"]);
    let with_saved_key = |script: &str| up.shell(&format!("unset NVCF_TOKEN\n{script}"));
    let generate =
        |scopes: &str| up.shell(&format!("byoo api-key generate --for function {scopes}")).exits(0);

    with_saved_key("byoo telemetry list").exits(2).says(&["NVCF_API_KEY"]);
    generate("");
    let id =
        with_saved_key(&format!("{} < token.txt", create("from-stdin", "-"))).exits(0).field("ID");
    let update = format!("byoo telemetry update-secret {id} --secret-file token.txt");
    with_saved_key(&update).exits(2).says(&["API error 403", "update_secrets"]);
    generate("--scopes update_secrets");
    with_saved_key("byoo telemetry list").exits(2).says(&["API error 403", "manage_telemetries"]);
    generate(
        "--scopes invoke_function,list_functions,queue_details,list_functions_details,manage_telemetries,update_secrets",
    );
    with_saved_key(&update).exits(0);

    let shown =
        with_saved_key(&format!("byoo telemetry list; byoo telemetry get {id} --json")).exits(0);
    assert!(!shown.says(&["from-stdin", "HTTP", "telemetryId"]).stdout.contains("a-private-token"));
    // A saved key is only for the API that issued it.
    with_saved_key("NVCF_BASE_HTTP_URL=$NVCF_API_URL/other byoo telemetry list")
        .exits(2)
        .says(&["NVCF_API_KEY"]);
    assert!(!folder.read("up.log").contains("the-admin-token"));
}

#[test]
fn an_updated_secret_reaches_a_running_function() {
    let folder = Folder::new();
    folder.write("stale.txt", "a-stale-token");
    folder.write("function.json", FUNCTION);
    let up = Up::start(&folder, &[]);
    let id = up.register("SPLUNK", "LOGS", "stale.txt");
    let function =
        up.create_function(&format!("--input-file function.json --logs-telemetry-id {id}"));
    up.shell(&format!("byoo function deploy {function}")).exits(0);
    assert!(!up.announces(": refused").contains(": stored"));

    // As Notepad saves it.
    folder.write("fresh.txt", format!("\u{feff}{}\r\n", folder.read("data/mocks/SPLUNK")));
    up.shell(&format!("byoo telemetry update-secret {id} --secret-file fresh.txt")).exits(0);
    up.announces(": stored");
}

#[test]
fn what_was_acknowledged_survives_kill_9() {
    let folder = Folder::new();
    folder.write("function.json", FUNCTION);
    let up = Up::start(&folder, &[]);
    let logs = up.register("SPLUNK", "LOGS", "data/mocks/SPLUNK");
    let earlier =
        up.create_function(&format!("--input-file function.json --logs-telemetry-id {logs}"));
    up.shell(&format!("byoo function deploy {earlier}")).exits(0);
    let metrics = up.register("PROMETHEUS", "METRICS", "data/mocks/PROMETHEUS");
    drop(up);

    let up = Up::start(&folder, &[]);
    assert_eq!(
        up.shell(&format!("byoo telemetry get {metrics}")).exits(0).field("Name"),
        "PROMETHEUS"
    );
    let later =
        up.create_function(&format!("--input-file function.json --metrics-telemetry-id {metrics}"));
    up.shell(&format!("byoo function deploy {later}")).exits(0);
    for provider in ["SPLUNK at", "PROMETHEUS at"] {
        let is_stored = |line: &str| line.contains(provider) && line.contains(": stored");
        eventually(provider, || folder.read("up.log").lines().any(is_stored).then_some(()));
    }
}

#[test]
fn a_rejected_deployment_fails_with_the_clusters_reason() {
    let folder = Folder::new();
    folder.write("function.json", FUNCTION);
    folder.write("values.yaml", "nats: { enabled: true }\nobservability: { profile: control }\n");
    let up = Up::start(&folder, &["--values", "values.yaml"]);
    let id = up.register("SPLUNK", "LOGS", "data/mocks/SPLUNK");
    let function =
        up.create_function(&format!("--input-file function.json --logs-telemetry-id {id}"));
    up.shell(&format!("byoo function deploy {function}"))
        .exits(1)
        .says(&["ERROR", "are not enabled: BYOObservability."]);
}

#[test]
fn a_simulated_workload_sends_only_to_its_sidecar() {
    let folder = Folder::new();
    let elsewhere = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://localhost:{}", elsewhere.local_addr().unwrap().port());
    let variable = serde_json::json!({ "key": "OTEL_EXPORTER_OTLP_LOGS_ENDPOINT", "value": url });
    folder.write(
        "function.json",
        FUNCTION.replace('}', &format!(r#", "containerEnvironment": [{variable}]}}"#)),
    );
    let up = Up::start(&folder, &[]);
    let id = up.register("SPLUNK", "LOGS", "data/mocks/SPLUNK");
    let function =
        up.create_function(&format!("--input-file function.json --logs-telemetry-id {id}"));
    up.shell(&format!("byoo function deploy {function}")).exits(1).says(&["is not its sidecar"]);
}

#[test]
fn mistakes_are_refused_before_anything_is_sent() {
    let folder = Folder::new();
    folder.write("broken.json", r#"{"apiKey": hunter2}"#);
    folder.write("token.txt", "hunter2");
    folder.write("miscased.json", FUNCTION.replace('}', r#", "Telemetries": {}}"#));
    folder.write("slip.json", FUNCTION.replace('}', r#", "telemetries": {"logTelemetryId": ""}}"#));
    let up = Up::start(&folder, &[]);
    let telemetry = "byoo telemetry create --name n --endpoint e";
    for (script, message) in [
        (
            format!("{telemetry} --provider SPLUNK --type TRACES --secret-file token.txt"),
            "does not support types [TRACES]",
        ),
        (
            format!("{telemetry} --provider GRAFANA_CLOUD --type LOGS --secret-file token.txt"),
            "must be a JSON object",
        ),
        (
            format!("{telemetry} --provider GRAFANA_CLOUD --type LOGS --secret-file broken.json"),
            "line 1 column 12",
        ),
        (
            format!("{telemetry} --provider TIMESTREAM --type LOGS --secret-file token.txt"),
            "expected one of",
        ),
        ("byoo function create --input-file miscased.json".into(), "`telemetries`"),
        ("byoo function create --input-file slip.json".into(), "`logsTelemetryId`"),
        ("unset NVCF_BASE_HTTP_URL; byoo telemetry list".into(), "set NVCF_BASE_HTTP_URL"),
    ] {
        let said = up.shell(&script).exits(2).says(&[message]).stderr;
        assert!(!said.contains("API error") && !said.contains("hunter2"), "{said}");
    }
    for (values, message) in [
        ("observability: { profil: all }", "`profile`"),
        (
            "global: { nvcaOperator: { byoo: { otelCollector: { batch: { timeout: soon } } } } }",
            "timeout",
        ),
    ] {
        folder.write("values.yaml", values);
        // Were the values accepted, the folder's lock would still end it.
        let flags =
            ["up", "--listen", "127.0.0.1:0", "--data-dir", "data", "--values", "values.yaml"];
        folder.byoo(&flags).exits(2).says(&["values.yaml", message]);
    }
    folder
        .byoo(&["up", "--listen", "127.0.0.1:0", "--data-dir", "data"])
        .exits(3)
        .says(&["in use"]);
}

#[tokio::test]
async fn the_agent_and_the_operator_need_the_token_and_a_loopback_host() {
    let folder = Folder::new();
    let up = Up::start(&folder, &["--token", "the-operators-token"]);
    let log = up.announces("Ready.");
    let client = byoo_wire::transport::Transport::plain().http_client().unwrap();
    for (server, path) in [("Agent", "/pods"), ("Agent", "/logs"), ("Operator", "/nvcfbackend")] {
        let url = log.lines().find_map(|line| line.strip_prefix(server)).unwrap().trim();
        let status = async |path, token, host| {
            let request =
                client.get(format!("{url}{path}")).bearer_auth(token).header("host", host);
            request.send().await.unwrap().status().as_u16()
        };
        assert_eq!(status(path, "the-operators-token", "localhost:1").await, 200);
        assert_eq!(status(path, "another", "localhost").await, 401);
        assert_eq!(status(path, "the-operators-token", "page.test").await, 421);
        assert_eq!(status("/healthz", "another", "127.0.0.1").await, 200);
    }
}
