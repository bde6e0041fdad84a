use byoo_api::{Config, Problem, Server};
use http::{Method, StatusCode, header};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::splunk;

async fn refusal(server: &Server, body: String) -> Problem {
    let request = server.client().request(Method::POST, "/v2/nvcf/telemetries");
    let reply =
        request.header(header::CONTENT_TYPE, "application/json").body(body).send().await.unwrap();
    assert_eq!(reply.headers()[header::CONTENT_TYPE], "application/problem+json");
    reply.json().await.unwrap()
}

#[tokio::test]
async fn a_secret_is_not_repeated_wherever_it_is_misplaced() {
    let server = Server::start(Config::default()).await.unwrap();
    let valid = json!(splunk("hec", "token"));
    let with = |pointer, value| {
        let mut body = valid.clone();
        *body.pointer_mut(pointer).unwrap() = value;
        body.to_string()
    };
    for body in [
        with("/secret", json!("hunter2")),
        with("/secret/value", json!(["hunter2"])),
        with("/secret/value", json!({ "key": { "inner": "hunter2" } })),
        with("/secret/value", json!({ "key": "hunter2" })),
        with("/secret/value", json!("hunter2\nsecond line")),
        with("/secret/value", json!("hunter2".repeat(5000))),
        with("/types", json!("a, expected hunter2")),
        with("/protocol", json!("hunter2")),
        r#"{"secret": {"value": hunter2}}"#.into(),
        r#""hunter2""#.into(),
    ] {
        let problem = refusal(&server, body).await;
        assert!(problem.status == 400 && !problem.detail.contains("hunter2"), "{problem}");
    }
}

#[tokio::test]
async fn a_large_body_is_refused_before_it_is_sent() {
    let server = Server::start(Config::default()).await.unwrap();
    let mut socket =
        tokio::net::TcpStream::connect(server.url().trim_start_matches("http://")).await.unwrap();
    let head = format!(
        "POST /v2/nvcf/telemetries HTTP/1.1\r\nhost: api\r\nauthorization: Bearer {}\r\ncontent-length: 524289\r\n\r\n",
        server.token(),
    );
    socket.write_all(head.as_bytes()).await.unwrap();
    let mut status = [0; 12];
    socket.read_exact(&mut status).await.unwrap();
    assert_eq!(&status, b"HTTP/1.1 413");
}

#[tokio::test]
async fn deep_nesting_is_refused() {
    let server = Server::start(Config::default()).await.unwrap();
    assert!(refusal(&server, "[".repeat(100_000)).await.detail.contains("recursion limit"));
}

#[tokio::test]
async fn only_the_agent_is_sent_secrets_and_it_can_do_nothing_else() {
    let server = Server::start(Config::default()).await.unwrap();
    assert!(server.agent_client().assignments(None).await.is_ok());
    assert!(
        server
            .client()
            .assignments(None)
            .await
            .unwrap_err()
            .to_string()
            .starts_with("API error 401")
    );
    assert!(
        server
            .agent_client()
            .telemetries()
            .await
            .unwrap_err()
            .to_string()
            .starts_with("API error 401")
    );
}

/// Holds the document to the router: each operation exists, and needs exactly the scope it lists.
#[tokio::test]
async fn every_documented_operation_needs_its_documented_scope() {
    let server = Server::start(Config::default()).await.unwrap();
    let admin = server.client();
    let document: Value =
        admin.request(Method::GET, "/v3/openapi").send().await.unwrap().json().await.unwrap();
    let mut operations = 0;
    for (path, item) in document["paths"].as_object().unwrap() {
        for (method, operation) in item.as_object().unwrap() {
            let scope = operation["security"][0]["bearer"][0].as_str().unwrap();
            let other = scope.strip_prefix("admin:").map_or(format!("admin:{scope}"), Into::into);
            for (scope, is_enough) in [(scope, true), (&other, false)] {
                let key =
                    admin.generate_key(&byoo_api::model::KeyRequest::new([scope])).await.unwrap();
                let path = path.replace("{ncaId}", byoo_api::DEFAULT_ACCOUNT);
                let request = admin
                    .with_token(&key.value)
                    .unwrap()
                    .request(method.to_uppercase().parse().unwrap(), &path);
                let status = request.json(&json!({})).send().await.unwrap().status();
                let expected: &[_] = if is_enough {
                    &[StatusCode::OK, StatusCode::BAD_REQUEST]
                } else {
                    &[StatusCode::FORBIDDEN]
                };
                assert!(expected.contains(&status), "{method} {path} with {scope}: {status}");
            }
            operations += 1;
        }
    }
    assert_eq!(operations, 28);
}
