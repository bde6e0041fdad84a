use byoo_api::Client;
use wiremock::matchers::any;
use wiremock::{Mock, MockServer, ResponseTemplate};

use crate::splunk;

async fn peer(reply: ResponseTemplate) -> MockServer {
    let server = MockServer::start().await;
    Mock::given(any()).respond_with(reply).mount(&server).await;
    server
}

#[tokio::test]
async fn a_reply_that_is_no_problem_document_is_shown_as_it_is() {
    let gateway = peer(ResponseTemplate::new(502).set_body_string("no healthy upstream")).await;
    let error = Client::new(&gateway.uri(), "token").unwrap().telemetries().await.unwrap_err();
    assert_eq!(error.to_string(), "API error 502: no healthy upstream");
}

#[tokio::test]
async fn a_secret_does_not_follow_a_redirect() {
    let elsewhere = peer(ResponseTemplate::new(200)).await;
    let api = peer(ResponseTemplate::new(307).insert_header("location", elsewhere.uri())).await;
    let error = Client::new(&api.uri(), "token")
        .unwrap()
        .create_telemetry(&splunk("hec", "x"))
        .await
        .unwrap_err();
    assert!(error.to_string().starts_with("API error 307"), "{error}");
    assert!(elsewhere.received_requests().await.unwrap().is_empty());
}

#[test]
fn debug_hides_the_token() {
    assert!(
        !format!("{:?}", Client::new("http://api.test", "hunter2").unwrap()).contains("hunter2")
    );
}
