//! Each rule of each vendor turns something away.

use std::time::{Duration, UNIX_EPOCH};

use byoo_contract::Provider::{
    self, AzureMonitor, Datadog, GrafanaCloud, Kratos, KratosThanos, OtelCollector, Prometheus,
    ServiceNow, Splunk,
};
use byoo_contract::{SecretValue, Signal};
use byoo_mocks::vendors::{Variant, VendorOptions};
use byoo_wire::grpc::Code;
use byoo_wire::remote_write::{Label, Sample, TimeSeries, WriteRequest};
use prost::Message;
use serde_json::json;

use crate::support::{AZURE_KEY, Call, RECORDED, TestVendor, as_recorded, calls};

/// Sends each provider its typical request after `corrupt`, and expects that nothing is stored.
async fn assert_refused(expected: &[(Provider, u16)], corrupt: impl Fn(Call) -> Call) {
    for &(provider, status) in expected {
        let mock = TestVendor::recorded(provider).await;
        assert_eq!(mock.status(&corrupt(Call::typical(provider))).await, status, "{provider}");
        assert_eq!(mock.stored(), 0, "{provider}");
    }
}

/// Every provider with `status`, but SERVICENOW with `code`.
fn everyone(status: u16, code: Code) -> Vec<(Provider, u16)> {
    let expected =
        |&provider| (provider, if provider == ServiceNow { code as u16 } else { status });
    Provider::ALL.iter().map(expected).collect()
}

#[tokio::test]
async fn a_wrong_credential_is_refused_and_never_logged() {
    for (provider, status) in [
        (AzureMonitor, Some(400)),
        (Datadog, Some(403)),
        (GrafanaCloud, Some(401)),
        (Kratos, None),
        (KratosThanos, None),
        (OtelCollector, Some(401)),
        (Prometheus, None),
        (ServiceNow, Some(Code::Unauthenticated as u16)),
        (Splunk, Some(403)),
    ] {
        let mock = TestVendor::recorded(provider).await;
        let wrong = mock.vendor.wrong_secret();
        let call = Call::typical(provider).signed(provider, &wrong);
        assert_eq!(
            call.over(&mock.transport(&wrong)).await.map(|answer| answer.status),
            status,
            "{provider}"
        );
        mock.gateway.drain().await;
        assert_eq!(mock.stored(), 0, "{provider}");
        assert_eq!(mock.sink.refused.lock().is_empty(), status.is_none(), "{provider}");
        let seen = format!("{:?} {:?}", mock.vendor.exchanges(), mock.sink.refused.lock());
        let token = wrong.text().or(wrong.field("instrumentationKey")).or(wrong.field("apiKey"));
        assert!(token.is_none_or(|token| !seen.contains(token)), "{provider}");
    }
}

#[tokio::test]
async fn an_old_credential_works_until_it_is_revoked() {
    for &provider in Provider::ALL {
        let mock = TestVendor::recorded(provider).await;
        let works = async |secret: &SecretValue| {
            let call = Call::typical(provider).signed(provider, secret);
            call.over(&mock.transport(secret)).await.unwrap();
            mock.vendor.exchanges().pop().unwrap().stored > 0
        };
        let (old, new) = (mock.vendor.secret(), mock.vendor.rotate_secret().unwrap());
        assert!(works(&old).await && works(&new).await, "{provider}");
        mock.vendor.revoke(&old);
        assert!(!works(&old).await && works(&new).await, "{provider}");
    }
}

#[tokio::test]
async fn each_part_of_a_tls_secret_is_needed() {
    for variant in [Variant::Usual, Variant::CaOnly, Variant::CertificateAndCa] {
        let mock = TestVendor::open(VendorOptions { variant, ..as_recorded(Prometheus) }).await;
        let call = Call::typical(Prometheus);
        let SecretValue::Fields(fields) = mock.vendor.secret() else { panic!("no fields") };
        for key in fields.keys() {
            let rest =
                fields.iter().filter(|field| field.0 != key).map(|(key, value)| (&**key, &**value));
            let transport = mock.transport(&SecretValue::from_fields(rest));
            assert!(call.over(&transport).await.is_none(), "{variant} without {key}");
        }
        assert!(call.over(&mock.transport(&mock.vendor.wrong_secret())).await.is_none());
        assert_eq!(mock.status(&call).await, 204, "{variant}");
    }
}

#[tokio::test]
async fn a_servicenow_token_counts_only_in_its_own_header() {
    let options =
        VendorOptions { variant: Variant::OtelToken, secret: None, ..as_recorded(ServiceNow) };
    let mock = TestVendor::open(options).await;
    let (secret, call) = (mock.vendor.secret(), Call::typical(ServiceNow));
    let misplaced = call.clone().signed(ServiceNow, &secret);
    assert_eq!(mock.status(&misplaced).await, Code::Unauthenticated as u16);
    assert_eq!(mock.status(&call.with_header("otel-token", secret.text().unwrap())).await, 200);
}

#[tokio::test]
async fn a_wrong_collector_id_host_path_or_method_is_refused() {
    assert_refused(&[(Kratos, 403)], |call| call.with_header("collector-id", "other")).await;
    let doubled = |call: Call| call.clone().at(&call.path.repeat(2));
    assert_refused(&everyone(404, Code::Unimplemented), doubled).await;
    assert_refused(&[(Datadog, 404)], |call| Call { host: "api.datadog.test".into(), ..call })
        .await;
    assert_refused(
        &everyone(405, Code::Ok)
            .into_iter()
            .filter(|case| case.0 != ServiceNow)
            .collect::<Vec<_>>(),
        |call| Call { method: "PUT".into(), ..call },
    )
    .await;
}

#[tokio::test]
async fn a_wrong_content_type_or_encoding_is_refused() {
    let mut strict = everyone(415, Code::Ok);
    strict.retain(|case| case.0 != ServiceNow);
    let mut codings = strict.clone();
    codings.iter_mut().filter(|case| case.0 == OtelCollector).for_each(|case| case.1 = 400);
    assert_refused(&codings, |call| call.with_header("content-encoding", "br")).await;
    strict.retain(|case| case.0 != Splunk);
    assert_refused(&strict, |call| call.with_header("content-type", "text/plain")).await;
    assert_refused(&[(Kratos, 415)], |call| {
        call.with_header("content-type", "application/x-protobuf")
    })
    .await;
    assert_refused(&[(ServiceNow, 415)], |call| Call { method: "POST".into(), ..call }).await;
    let second_version = "application/x-protobuf;proto=io.prometheus.write.v2.Request";
    assert_refused(&[(Prometheus, 415)], |call| call.with_header("content-type", second_version))
        .await;
}

#[tokio::test]
async fn plain_http_is_refused_where_the_endpoint_has_tls() {
    let mock = TestVendor::recorded(Splunk).await;
    let Call { host, path, headers, body, .. } = Call::typical(Splunk);
    let client = mock.transport(&mock.vendor.secret()).http_client().unwrap();
    let reply =
        client.post(format!("http://{host}{path}")).headers(headers).body(body).send().await;
    assert_eq!((reply.unwrap().status().as_u16(), mock.stored()), (400, 0));
}

#[tokio::test]
async fn a_malformed_body_is_refused_for_good() {
    let expected = everyone(400, Code::InvalidArgument);
    assert_refused(&expected, |call| call.with_body(b"\xff{not it")).await;
    assert_refused(&expected, |call| Call { body: call.body[..99].into(), ..call }).await;
}

#[tokio::test]
async fn a_request_past_the_size_limit_is_refused() {
    assert_refused(&[(OtelCollector, 400)], |call| call.with_body(vec![0; (20 << 20) + 1])).await;
    assert_refused(&[(Datadog, 413)], |call| call.with_body(vec![b' '; (5 << 20) + 1])).await;
    let entries = json!(vec![json!({"message": "m"}); 1001]).to_string();
    assert_refused(&[(Datadog, 413)], |call| call.with_body(&entries)).await;
}

#[tokio::test]
async fn old_items_are_not_stored() {
    let clock = Some(UNIX_EPOCH + RECORDED + Duration::from_hours(8 * 24));
    for provider in [AzureMonitor, Datadog, GrafanaCloud, Prometheus] {
        let mock = TestVendor::open(VendorOptions { clock, ..as_recorded(provider) }).await;
        for call in calls(provider)
            .iter()
            .filter(|call| provider != GrafanaCloud || call.path.ends_with("logs"))
        {
            mock.send(call).await.unwrap();
        }
        let refused = mock.sink.refused.lock();
        assert!(
            !refused.is_empty() && refused.iter().all(|refused| !refused.1.retryable),
            "{provider}"
        );
        assert_eq!(mock.stored(), 0, "{provider}");
    }
}

#[tokio::test]
async fn splunk_indexes_up_to_the_first_bad_event() {
    for (bad, code) in [
        ("{}", 12),
        (r#"{"event":""}"#, 13),
        (r#"{"event":"e","fields":{"a":{"b":1}}}"#, 15),
        (r#"{"event":"e","colour":1}"#, 6),
        (r#"{"event":"e","index":"no such"}"#, 7),
        ("}", 6),
    ] {
        let mock = TestVendor::recorded(Splunk).await;
        let call = Call::typical(Splunk).with_body(format!(r#"{{"event":1}}{bad}{{"event":3}}"#));
        let reply = mock.send(&call).await.unwrap();
        assert_eq!((reply.status, mock.stored()), (400, 1), "{bad}");
        assert_eq!(
            (&reply.json()["code"], &reply.json()["invalid-event-number"]),
            (&json!(code), &json!(if code == 7 { 2 } else { 1 }))
        );
    }
    let mock = TestVendor::recorded(Splunk).await;
    assert_eq!(mock.send(&Call::typical(Splunk).with_body("")).await.unwrap().json()["code"], 5);
    let bearer = Call::typical(Splunk).with_header("authorization", "Bearer test-token");
    assert_eq!(mock.send(&bearer).await.unwrap().json()["code"], 3);
}

#[tokio::test]
async fn azure_names_each_item_that_it_rejects() {
    let envelope = |kind: &str, data| {
        let data = json!({"baseType": kind, "baseData": data});
        json!({"name": "n", "time": "2027-01-02T10:50:21Z", "iKey": AZURE_KEY, "data": data})
    };
    let tagged = |length| {
        let mut envelope = envelope("MessageData", json!({"message": "m"}));
        envelope["tags"] = json!({"ai.operation.name": "n".repeat(length)});
        envelope
    };
    let envelopes = json!([
        envelope("MessageData", json!({"message": "fine"})),
        envelope("MessageData", json!({"message": "x".repeat(66_000)})),
        envelope("MessageData", json!({"message": "m", "properties": {"n": 1}})),
        envelope("MetricData", json!({"metrics": [{"name": "n".repeat(151), "value": 1}]})),
        envelope("MetricData", json!({"metrics": [{"name": "n", "value": "NaN"}]})),
        envelope("RequestData", json!({"id": "1"})),
        envelope("OtherData", json!({})),
        envelope("MessageData", json!({"message": ""})),
        envelope("MessageData", json!({"message": "x".repeat(32_769)})),
        envelope("ExceptionData", json!({"exceptions": [{"typeName": "Error", "message": ""}]})),
        envelope("RemoteDependencyData", json!({"name": "n".repeat(1025), "duration": "0"})),
        tagged(1025),
        tagged(1024),
        envelope("MessageData", json!({"message": "é".repeat(32_000)})),
    ]);
    let mock = TestVendor::recorded(AzureMonitor).await;
    let reply =
        mock.send(&Call::typical(AzureMonitor).with_body(envelopes.to_string())).await.unwrap();
    let body = reply.json();
    let indices: Vec<_> =
        body["errors"].as_array().unwrap().iter().map(|error| &error["index"]).collect();
    assert_eq!(
        (reply.status, json!(indices), mock.stored()),
        (206, json!((1..12).collect::<Vec<_>>()), 3)
    );

    let foreign = envelopes.to_string().replace(AZURE_KEY, "another key");
    let body = mock.send(&Call::typical(AzureMonitor).with_body(foreign)).await.unwrap().json();
    assert_eq!(
        (&body["itemsReceived"], body["errors"].as_array().unwrap().len()),
        (&json!(14), 14)
    );
}

#[tokio::test]
async fn azure_reads_a_lone_verbose_message_as_a_span_event_only_where_no_logs_are_due() {
    let message = json!({"message": "retry", "severityLevel": 0});
    let data = json!({"baseType": "MessageData", "baseData": message});
    let envelope =
        json!({"name": "n", "time": "2027-01-02T10:50:21Z", "iKey": AZURE_KEY, "data": data});
    for (signals, expected) in [
        (vec![Signal::Metrics, Signal::Traces], Signal::Traces),
        (vec![Signal::Logs, Signal::Traces], Signal::Logs),
        (vec![Signal::Logs], Signal::Logs),
    ] {
        let mock = TestVendor::open(VendorOptions { signals, ..as_recorded(AzureMonitor) }).await;
        mock.send(&Call::typical(AzureMonitor).with_body(envelope.to_string())).await.unwrap();
        assert_eq!(mock.sink.stored.lock()[0].signal(), expected);
    }
}

fn write(labels: &[(&str, &str)], samples: &[(i64, f64)]) -> Call {
    let label = |&(name, value): &(&str, &str)| Label { name: name.into(), value: value.into() };
    let sample = |&(age, value)| Sample { timestamp: RECORDED.as_millis() as i64 + age, value };
    let series = TimeSeries {
        labels: labels.iter().map(label).collect(),
        samples: samples.iter().map(sample).collect(),
        ..TimeSeries::default()
    };
    Call::typical(Prometheus).with_body(WriteRequest { timeseries: vec![series] }.encode_to_vec())
}

#[tokio::test]
async fn remote_write_needs_valid_labels() {
    let name = ("__name__", "up");
    for labels in [
        &[("job", "j")][..],
        &[("__name__", "gpu.load")],
        &[name, ("b", "1"), ("a", "1")],
        &[name, ("a", "1"), ("a", "2")],
        &[name, ("a", "")],
        &[name, ("a.b", "1")],
    ] {
        assert_refused(&[(Prometheus, 400)], |_| write(labels, &[(0, 1.0)])).await;
    }
}

#[tokio::test]
async fn a_sample_out_of_order_rolls_its_request_back() {
    for (provider, conflict) in [(Prometheus, 400), (KratosThanos, 409)] {
        let mock = TestVendor::recorded(provider).await;
        let send = async |samples| mock.status(&write(&[("__name__", "up")], samples)).await;
        assert_eq!(send(&[(5, 1.0)]).await, 204);
        assert_eq!(send(&[(9, 1.0), (4, 1.0)]).await, conflict);
        assert_eq!(send(&[(5, 2.0)]).await, conflict);
        assert_eq!((send(&[(6, 1.0)]).await, mock.stored()), (204, 2));
    }
}
