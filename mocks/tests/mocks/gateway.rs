//! The gateway answers for its own hosts and for no other.

use std::sync::Arc;

use axum::Router;
use axum::routing::get;
use byoo_contract::Provider;
use byoo_mocks::pki::Authority;
use byoo_mocks::vendors::{Vendor, VendorError, VendorOptions};

use crate::support::{Bench, Call, Shelf, as_recorded};

#[tokio::test]
async fn a_route_answers_with_or_without_tls_and_other_hosts_are_strays() {
    let bench = Bench::recorded(Provider::Splunk).await;
    bench.gateway.route("Peer.test", 9090, Router::new().route("/", get(async || "hello")));
    let client = bench.transport(&bench.vendor.secret()).http_client().unwrap();
    for scheme in ["http", "https"] {
        let reply = client.get(format!("{scheme}://peer.test:9090/")).send().await.unwrap();
        assert_eq!(reply.text().await.unwrap(), "hello");
    }
    assert_eq!(bench.gateway.strays(), [""; 0]);
    assert_eq!(client.get("http://other.test/").send().await.unwrap().status(), 502);
    assert!(client.get("https://peer.test/").send().await.is_err());
    assert_eq!(bench.gateway.strays(), ["other.test:80", "peer.test:443"]);
}

#[tokio::test]
async fn two_accounts_of_one_provider_keep_apart() {
    let provider = Provider::OtelCollector;
    let named = |name: &str| VendorOptions { name: name.into(), ..VendorOptions::default() };
    let bench = Bench::open(named("Team_A")).await;
    let shelf = Arc::<Shelf>::default();
    let other = Vendor::open(named("team-b"), &bench.gateway, shelf.clone()).unwrap();
    assert_eq!(other.endpoint(), "https://team-b.otel.test:4318");

    let call = Call { host: "team-b.otel.test:4318".into(), ..Call::typical(provider) };
    assert_eq!(bench.status(&call.clone().signed(provider, &bench.vendor.secret())).await, 401);
    assert_eq!(bench.status(&call.signed(provider, &other.secret())).await, 200);
    assert!(bench.stored() == 0 && !shelf.stored.lock().is_empty());
    assert!(matches!(
        Vendor::open(named("team.a"), &bench.gateway, shelf),
        Err(VendorError::Taken(_))
    ));
}

#[tokio::test]
async fn a_vendor_on_its_own_socket_stands_for_all_its_hosts() {
    let (authority, shelf) = (Arc::new(Authority::new().unwrap()), Arc::<Shelf>::default());
    let address = "127.0.0.1:0".parse().unwrap();
    let options = as_recorded(Provider::Datadog);
    let vendor = Vendor::listen(options, address, authority, shelf.clone()).await.unwrap();
    let Call { path, headers, body, .. } = Call::typical(Provider::Datadog);
    let client = byoo_wire::transport::Transport::default().http_client().unwrap();
    let request = client.post(format!("{}{path}", vendor.endpoint())).headers(headers).body(body);
    assert_eq!(request.send().await.unwrap().status(), 202);
    assert_eq!(shelf.stored.lock().len(), 10);
}
