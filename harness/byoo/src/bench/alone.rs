//! The harness with no subject: the workload posts straight to a server that feeds the ledger.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::routing::post;
use byoo_contract::Provider;
use byoo_contract::launch::Environment;
use byoo_ledger::{Changes, Destination, Group, Ledger, SignalLedger};
use byoo_mocks::vendors::Record;
use byoo_mocks::workloads::{Encoding, Sender};
use byoo_record::{CaseRecord, Finding};
use byoo_wire::otlp;
use bytes::Bytes;
use http::StatusCode;
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use crate::scenario::Case;
use crate::stage::{Gauge, Trouble, Workload, traffic};

/// Generates, sends and verifies the items of `case` as plain OTLP/HTTP, and measures this
/// process doing so.
pub async fn harness_alone(case: &Case, seed: u64) -> CaseRecord {
    let began = Instant::now();
    let mut record = play(case, seed).await.unwrap_or_else(|trouble| CaseRecord {
        findings: vec![trouble.finding()],
        ..CaseRecord::default()
    });
    record.name.clone_from(&case.name);
    record.title.clone_from(&case.scenario.name);
    record.seconds = began.elapsed().as_millis() as f64 / 1000.0;
    record.judge();
    record
}

async fn play(case: &Case, seed: u64) -> Result<CaseRecord, Trouble> {
    let (ledger, provider) = (Ledger::new(false), Provider::OtelCollector);
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let wire_bytes = Arc::new(AtomicUsize::new(0));
    let (mut router, mut environment, mut openings) =
        (Router::new(), Environment::new(), Vec::new());
    for script in traffic::scripts(case, seed)? {
        let (signal, wire_bytes) = (script.traffic.signal(), wire_bytes.clone());
        let sink = ledger.sink(Arc::new(Destination {
            name: "none".into(),
            provider,
            signals: vec![signal],
        }));
        let store = async move |body: Bytes| {
            wire_bytes.fetch_add(body.len(), Relaxed);
            let items = otlp::decode_items(signal, &body).map_err(|_| StatusCode::BAD_REQUEST)?;
            sink.stored(items.into_iter().map(Record::Otlp).collect());
            Ok::<_, StatusCode>(())
        };
        router = router.route(otlp::http_path(signal), post(store));
        let url = format!("http://{}{}", listener.local_addr()?, otlp::http_path(signal));
        environment.insert(format!("OTEL_EXPORTER_OTLP_{signal}_ENDPOINT"), url);
        let account = SignalLedger::new(provider, script.traffic, Changes::default());
        openings.push((ledger.open(account), script.opening));
    }
    let serving = axum::serve(listener, router.layer(DefaultBodyLimit::disable()));
    let _stops_on_drop = AbortOnDropHandle::new(tokio::spawn(serving.into_future()));

    let load = &case.scenario.workload.send;
    let sender = Sender::from_env(&environment, Encoding::Protobuf, false)?;
    let gauge = Gauge::new(None, ledger.progress(), load.rate.is_some());
    Workload::new(sender, load, ledger.progress(), openings).finish().await;
    let summary = ledger.close();
    let measured =
        gauge.and_then(|it| it.finish_with(wire_bytes.load(Relaxed), || summary.counts.delivered));
    let mut findings: Vec<_> = summary.groups.iter().map(Group::finding).collect();
    findings.extend(measured.is_none().then(Finding::not_measured));
    Ok(CaseRecord { ledger: summary.counts, findings, measured, ..CaseRecord::default() })
}
