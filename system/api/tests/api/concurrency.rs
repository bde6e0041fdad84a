use byoo_api::model::{FunctionRequest, TelemetryIds};
use byoo_api::{Config, Server};
use byoo_contract::launch::Shape;
use futures::future::join_all;

use crate::splunk;

async fn accepted(names: impl Iterator<Item = String>) -> usize {
    let server = Server::start(Config { max_telemetries: 7, ..Config::default() }).await.unwrap();
    let (client, requests): (_, Vec<_>) =
        (server.client(), names.map(|name| splunk(&name, "token")).collect());
    let replies = join_all(requests.iter().map(|request| client.create_telemetry(request))).await;
    let accepted = replies.iter().flatten().count();
    assert_eq!(client.telemetries().await.unwrap().len(), accepted);
    accepted
}

#[tokio::test(flavor = "multi_thread")]
async fn the_limit_holds() {
    assert_eq!(accepted((0..40).map(|number| format!("name-{number}"))).await, 7);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_name_is_taken_once() {
    assert_eq!(accepted((0..40).map(|_| "same".into())).await, 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_endpoint_is_attached_or_deleted_but_never_both() {
    let server = Server::start(Config::default()).await.unwrap();
    let client = server.client();
    for round in 0..20 {
        let id = client
            .create_telemetry(&splunk(&format!("hec-{round}"), "token"))
            .await
            .unwrap()
            .telemetry_id;
        let request = FunctionRequest::new(
            "llm",
            Shape::Container,
            TelemetryIds { logs: Some(id), ..TelemetryIds::default() },
        );
        let (attached, deleted) =
            tokio::join!(client.create_function(&request), client.delete_telemetry(id));
        assert_ne!(attached.is_ok(), deleted.is_ok());
    }
}
