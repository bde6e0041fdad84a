//! The harness with no subject: the workload posts straight to a server that feeds the ledger.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::routing::post;
use byoo_checks::History;
use byoo_contract::Provider;
use byoo_contract::launch::Environment;
use byoo_input::{Located, Span};
use byoo_ledger::{Changes, Destination, Ledger, SignalLedger};
use byoo_mocks::vendors::OtlpRequest;
use byoo_mocks::workloads::{Encoding, Sender};
use byoo_scenario::{Case, Check, Plan};
use byoo_wire::otlp;
use bytes::Bytes;
use http::StatusCode;
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use crate::error::CaseError;
use crate::meter::ResourceMeter;
use crate::pace::Pace;
use crate::traffic;
use crate::workload::Workload;

/// `case` with nothing but its traffic, and a measurement of that.
pub fn simplify(case: &Case) -> Case {
    let mut case = case.clone();
    let measurement = Located { value: Check::Performance(Box::default()), span: Span::default() };
    (case.scenario.cluster, case.scenario.steps) = (None, Vec::new());
    case.scenario.expect = vec![measurement];
    case
}

/// Sends the plan's items as plain OTLP/HTTP.
pub async fn execute(plan: &Plan) -> History {
    let began = Instant::now();
    let interrupted =
        |error: CaseError| History { interruption: Some(error.into()), ..History::default() };
    let history = run(plan).await.unwrap_or_else(interrupted);
    History { duration: began.elapsed(), ..history }
}

async fn run(plan: &Plan) -> Result<History, CaseError> {
    let case = &plan.case;
    let (ledger, provider) = (Ledger::new(false), Provider::OtelCollector);
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let wire_bytes = Arc::new(AtomicUsize::new(0));
    let (mut router, mut environment, mut signals) =
        (Router::new(), Environment::new(), Vec::new());
    for traffic in traffic::of_case(plan)? {
        let (signal, wire_bytes) = (traffic.items.signal(), wire_bytes.clone());
        let sink = ledger.sink(Arc::new(Destination {
            name: "none".into(),
            provider,
            signals: vec![signal],
        }));
        let store = async move |body: Bytes| {
            wire_bytes.fetch_add(body.len(), Relaxed);
            let items = otlp::validate(signal, &body).map_err(|_| StatusCode::BAD_REQUEST)?;
            sink.stored_otlp(&OtlpRequest { signal, items, body });
            Ok::<_, StatusCode>(())
        };
        router = router.route(otlp::http_path(signal), post(store));
        let url = format!("http://{}{}", listener.local_addr()?, otlp::http_path(signal));
        environment.insert(format!("OTEL_EXPORTER_OTLP_{signal}_ENDPOINT"), url);
        let items = SignalLedger::new(provider, traffic.items, Changes::default());
        signals.push((ledger.open(items), traffic.initial));
    }
    let serving = axum::serve(listener, router.layer(DefaultBodyLimit::disable()));
    let _stops_on_drop = AbortOnDropHandle::new(tokio::spawn(serving.into_future()));

    let load = &case.scenario.workload.send;
    let sender = Sender::from_env(&environment, Encoding::Protobuf, false)?;
    let meter = ResourceMeter::start(None, ledger.progress(), &case.scenario.workload);
    Workload::new(sender, load, &Pace::default(), ledger.progress(), signals).finish().await;
    let summary = ledger.close();
    let delivered = || summary.counts.delivered;
    let measured = meter.and_then(|meter| meter.finish(None, wire_bytes.load(Relaxed), delivered));
    Ok(History { ledger: summary, measured, ..History::default() })
}
