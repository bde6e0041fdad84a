//! Each fault, on every provider.

use std::time::{Duration, Instant};

use byoo_contract::Provider;
use byoo_mocks::vendors::{Effect, Exchange, FaultHandle};
use byoo_wire::grpc::Code;

use crate::support::{Answer, Call, TestVendor, calls};

/// What came of one typical request under a fault.
struct Faulted {
    provider: Provider,
    answer: Option<Answer>,
    exchange: Exchange,
    stored: usize,
}

fn inject(mock: &TestVendor, yaml: &str) -> FaultHandle {
    mock.vendor.inject(serde_saphyr::from_str(yaml).unwrap())
}

/// Runs a fault for one request on each provider, and shows that the provider then recovers.
async fn with_fault(effect: &str) -> Vec<Faulted> {
    let mut all = Vec::new();
    for &provider in Provider::ALL {
        let mock = TestVendor::recorded(provider).await;
        let handle = inject(&mock, &format!("{{ {effect}, requests: 1 }}"));
        let call = Call::typical(provider);
        let mut answer = mock.send(&call).await;
        // A fault on Datadog's connections has to see telemetry before it starts.
        if provider == Provider::Datadog && !handle.finished() {
            assert!(answer.is_none());
            answer = mock.send(&call).await;
        }
        mock.gateway.drain().await;
        let exchange = mock.vendor.exchanges().pop().unwrap();
        assert!(handle.fired() && handle.finished() && exchange.fault.is_some(), "{provider}");
        all.push(Faulted { provider, answer, exchange, stored: mock.stored() });

        assert!((200..300).contains(&mock.status(&call).await), "{provider}");
        assert_eq!(mock.vendor.exchanges().pop().unwrap().fault, None, "{provider}");
    }
    all
}

#[tokio::test]
async fn a_status_stores_nothing_and_may_ask_for_a_wait() {
    for Faulted { provider, answer, exchange, stored } in
        with_fault("status: 503, retry_after: 2s").await
    {
        let answer = answer.unwrap();
        let status = if provider == Provider::ServiceNow { Code::Unavailable as u16 } else { 503 };
        assert_eq!((answer.status, stored), (status, 0), "{provider}");
        let wait = answer.headers["retry-after"].to_str().unwrap();
        match provider {
            Provider::AzureMonitor => assert!(httpdate::parse_http_date(wait).is_ok()),
            _ => assert_eq!(wait, "2", "{provider}"),
        }
        assert!(exchange.retry_after >= Some(Duration::from_secs(2)), "{provider}");
        assert!(exchange.refusal.unwrap().retryable, "{provider}");
    }
}

#[tokio::test]
async fn a_size_limit_and_a_revoked_key_are_final() {
    for effect in ["size_limit: 1KiB", "revoke_key: true"] {
        for Faulted { provider, answer, exchange, stored } in with_fault(effect).await {
            assert!(!(200..300).contains(&answer.unwrap().status), "{provider}");
            assert_eq!((stored, exchange.refusal.unwrap().retryable), (0, false), "{provider}");
        }
    }
}

#[tokio::test]
async fn partial_success_is_told_in_each_vendors_way() {
    for Faulted { provider, answer, exchange, .. } in with_fault("partial_success: 2").await {
        assert_eq!(exchange.stored, exchange.items - 2, "{provider}");
        let answer = answer.unwrap();
        match provider {
            Provider::AzureMonitor => assert_eq!(answer.json()["itemsAccepted"], exchange.stored),
            Provider::Datadog => assert_eq!(answer.status, 202),
            Provider::Kratos => {
                assert_eq!(answer.json()["partialSuccess"]["rejectedLogRecords"], "2");
            }
            Provider::KratosThanos | Provider::Prometheus => assert_eq!(answer.status, 400),
            Provider::Splunk => assert_eq!(answer.json()["invalid-event-number"], exchange.stored),
            _ => assert_eq!(answer.body[2..4], [0x08, 2], "{provider}"),
        }
    }
}

#[tokio::test]
async fn a_retryable_refusal_can_follow_storing_part_of_a_request() {
    for Faulted { provider, answer, exchange, .. } in
        with_fault("status: 503, partial_success: 2").await
    {
        let status = if provider == Provider::ServiceNow { Code::Unavailable as u16 } else { 503 };
        assert_eq!(
            (answer.unwrap().status, exchange.stored),
            (status, exchange.items - 2),
            "{provider}"
        );
        assert!(exchange.refusal.unwrap().retryable, "{provider}");
    }
}

#[tokio::test]
async fn a_lost_reply_follows_storage() {
    for Faulted { provider, answer, exchange, stored } in with_fault("lose_reply: true").await {
        assert!(answer.is_none() && exchange.status.is_none() && stored > 0, "{provider}");
    }
}

#[tokio::test]
async fn a_broken_connection_stores_nothing() {
    for effect in [
        "reset: true",
        "refuse_connections: true",
        "certificate: expired",
        "certificate: untrusted",
    ] {
        for Faulted { provider, answer, exchange, stored } in with_fault(effect).await {
            assert!(answer.is_none() && stored == 0, "{provider} {effect}");
            assert!(exchange.refusal.unwrap().retryable, "{provider} {effect}");
        }
    }
}

#[tokio::test]
async fn an_oversized_reply_is_still_valid() {
    for Faulted { provider, answer, stored, .. } in with_fault("reply_size: 100KiB").await {
        let answer = answer.unwrap();
        assert!(answer.body.len() >= 100 * 1024 && stored > 0, "{provider}");
        if provider == Provider::Splunk {
            assert_eq!(answer.json()["code"], 0);
        }
    }
}

#[tokio::test]
async fn a_slow_reply_comes_late() {
    let mock = TestVendor::recorded(Provider::Splunk).await;
    inject(&mock, "{ slow_reply: 200ms }");
    let start = Instant::now();
    assert_eq!(mock.status(&Call::typical(Provider::Splunk)).await, 200);
    assert!(start.elapsed() >= Duration::from_millis(200));
}

#[tokio::test]
async fn a_sender_that_ignores_a_bad_certificate_is_on_record() {
    let mock = TestVendor::recorded(Provider::Splunk).await;
    inject(&mock, "{ certificate: untrusted }");
    let mut careless = mock.transport(&mock.vendor.secret());
    careless.tls.skip_verify = true;
    Call::typical(Provider::Splunk).over(&careless).await.unwrap();
    let exchange = mock.vendor.exchanges().pop().unwrap();
    assert!(matches!(
        exchange,
        Exchange { status: Some(200), fault: Some(Effect::Certificate(_)), .. }
    ));
}

#[tokio::test]
async fn housekeeping_uses_no_fault_up() {
    for effect in ["status: 503", "refuse_connections: true"] {
        let mock = TestVendor::recorded(Provider::Datadog).await;
        let handle = inject(&mock, &format!("{{ {effect}, requests: 1 }}"));
        // Key validation, the start-up `{}`, validation again, and the usage gauges.
        for call in &calls(Provider::Datadog)[..4] {
            assert!(mock.status(call).await < 300);
        }
        assert!(!handle.fired());
    }
}
