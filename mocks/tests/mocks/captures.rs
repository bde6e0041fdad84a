//! What a real Collector sent is accepted, and decodes to what that Collector was given. The
//! harness's tests compare each field of the formats other than OTLP.

use byoo_contract::Provider;
use byoo_mocks::vendors::{GrafanaLimit, Record};

use crate::support::{TestVendor, calls, inputs};

async fn replay(provider: Provider) -> Vec<Record> {
    let mock = TestVendor::recorded(provider).await;
    for call in calls(provider) {
        assert!((200..300).contains(&mock.status(&call).await), "{provider} {}", call.path);
    }
    // That Collector sends Azure Monitor an empty message, and Grafana Cloud deltas.
    let expected = ["missing or empty", "invalid temporality"];
    for (_, refusal) in &*mock.sink.refused.lock() {
        assert!(expected.iter().any(|words| refusal.reason.contains(words)), "{provider}");
    }
    std::mem::take(&mut *mock.sink.stored.lock())
}

#[tokio::test]
async fn otlp_requests_hold_exactly_their_inputs_and_the_enrichment() {
    use Provider::{GrafanaCloud, Kratos, OtelCollector, ServiceNow};
    for provider in [GrafanaCloud, Kratos, OtelCollector, ServiceNow] {
        // As JSON, in which NaN equals itself.
        let lines = |records: Vec<Record>| {
            let mut lines: Vec<_> =
                records.iter().map(|record| record.to_json().to_string()).collect();
            lines.sort();
            lines
        };
        let mut expected = inputs(provider);
        expected.retain(|item| provider != GrafanaCloud || GrafanaLimit::broken_by(item).is_none());
        for item in &mut expected {
            if let byoo_wire::otlp::Body::Span(span) = &mut item.body {
                span.status.get_or_insert_default();
            }
        }
        let expected = lines(expected.into_iter().map(Record::Otlp).collect());
        for (stored, expected) in lines(replay(provider).await).iter().zip(&expected) {
            assert_eq!(stored.replace(r#","negative":{}"#, ""), *expected, "{provider}");
        }
        assert_eq!(replay(provider).await.len(), expected.len(), "{provider}");
    }
}

#[tokio::test]
async fn native_requests_hold_enriched_records_and_no_credential() {
    use Provider::{AzureMonitor, Datadog, KratosThanos, Prometheus, Splunk};
    for (provider, count) in
        [(AzureMonitor, 41), (Datadog, 41), (KratosThanos, 36), (Prometheus, 36), (Splunk, 9)]
    {
        let mut records = replay(provider).await;
        records.retain(|record| !record.is_bookkeeping());
        assert_eq!(records.len(), count, "{provider}");
        let bare = records
            .iter()
            .filter(|record| record.attribute("host.id").as_deref() != Some("0-sr-1"));
        // That Collector leaves Azure's two span events without enrichment.
        assert_eq!(bare.count(), if provider == AzureMonitor { 2 } else { 0 }, "{provider}");
        assert!(
            records
                .iter()
                .all(|record| !record.to_json().to_string().contains(crate::support::AZURE_KEY))
        );
    }
}
