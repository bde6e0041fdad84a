//! The gateway answers for its own hosts and for no other.

use std::sync::Arc;

use axum::Router;
use axum::routing::get;
use byoo_contract::Provider;
use byoo_mocks::pki::Authority;
use byoo_mocks::vendors::{Vendor, VendorError, VendorOptions};

use crate::support::{Call, RecordingSink, TestVendor, as_recorded};

#[tokio::test]
async fn a_route_answers_with_or_without_tls_and_other_hosts_are_strays() {
    let mock = TestVendor::recorded(Provider::Splunk).await;
    mock.gateway.route("Peer.test", 9090, Router::new().route("/", get(async || "hello")));
    let client = mock.transport(&mock.vendor.secret()).http_client().unwrap();
    for scheme in ["http", "https"] {
        let reply = client.get(format!("{scheme}://peer.test:9090/")).send().await.unwrap();
        assert_eq!(reply.text().await.unwrap(), "hello");
    }
    assert_eq!(mock.gateway.strays(), [""; 0]);
    assert_eq!(client.get("http://other.test/").send().await.unwrap().status(), 502);
    assert!(client.get("https://peer.test/").send().await.is_err());
    assert_eq!(mock.gateway.strays(), ["other.test:80", "peer.test:443"]);
}

#[tokio::test]
async fn two_accounts_of_one_provider_keep_apart() {
    let provider = Provider::OtelCollector;
    let named = |name: &str| VendorOptions { name: name.into(), ..VendorOptions::default() };
    let mock = TestVendor::open(named("Team_A")).await;
    let sink = Arc::<RecordingSink>::default();
    let other = Vendor::open(named("team-b"), &mock.gateway, sink.clone()).unwrap();
    assert_eq!(other.endpoint(), "https://team-b.otel.test:4318");

    let call = Call { host: "team-b.otel.test:4318".into(), ..Call::typical(provider) };
    assert_eq!(mock.status(&call.clone().signed(provider, &mock.vendor.secret())).await, 401);
    assert_eq!(mock.status(&call.signed(provider, &other.secret())).await, 200);
    assert!(mock.stored() == 0 && !sink.stored.lock().is_empty());
    assert!(matches!(
        Vendor::open(named("team.a"), &mock.gateway, sink),
        Err(VendorError::Taken(_))
    ));
}

#[tokio::test]
async fn a_vendor_on_its_own_socket_stands_for_all_its_hosts() {
    let (authority, sink) = (Arc::new(Authority::new().unwrap()), Arc::<RecordingSink>::default());
    let address = "127.0.0.1:0".parse().unwrap();
    let options = as_recorded(Provider::Datadog);
    let vendor = Vendor::listen(options, address, authority, sink.clone()).await.unwrap();
    let Call { path, headers, body, .. } = Call::typical(Provider::Datadog);
    let client = byoo_wire::transport::Transport::default().http_client().unwrap();
    let request = client.post(format!("{}{path}", vendor.endpoint())).headers(headers).body(body);
    assert_eq!(request.send().await.unwrap().status(), 202);
    assert_eq!(sink.stored.lock().len(), 10);

    for (key, status) in [(vendor.secret().text().unwrap(), 200), ("another", 403)] {
        let check = client.get(format!("{}/api/v1/validate?api_key={key}", vendor.endpoint()));
        assert_eq!(check.send().await.unwrap().status(), status);
    }
}
