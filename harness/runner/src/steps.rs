//! Executes a scenario's steps.

mod call;
mod cluster;
mod print;
mod sidecar;

use std::time::Duration;

use byoo_api::model::TelemetryRequest;
use byoo_checks::Observation;
use byoo_checks::awaited::verify_page;
use byoo_contract::{Provider, SecretValue};
use byoo_input::{Located, Span};
use byoo_mocks::vendors::Fault;
use byoo_scenario::step::{
    InstallFails, Lightstep, Phase, PodAction, Scrape, Step, StoredEarlier, Wait,
};
use byoo_subject::Poller;

use crate::endpoint::Endpoint;
use crate::error::CaseError;
use crate::testbed::{InjectedFault, Testbed};
use crate::tracing_backend::TracingBackend;
use crate::{outage, own_page, wait};

const SCRAPE_LIMIT: Duration = Duration::from_secs(10);

/// Executes one step, and returns what it saw if it asserts anything.
pub async fn execute(
    step: &Located<Step>,
    testbed: &mut Testbed<'_>,
) -> Result<Option<Observation>, CaseError> {
    if matches!(step.value, Step::Pod(_) | Step::Secrets(_) | Step::KillCollector) {
        own_page::sample(testbed).await;
    }
    match &step.value {
        Step::Fault(fault) => inject(fault, step.span, testbed),
        Step::Outage(plan) => {
            if !outage::lead_in(testbed).await? {
                return Ok(Some(Observation::Waited(false)));
            }
            inject(&Fault { lasts: None, ..plan.fault.clone() }, step.span, testbed);
            testbed.outage = Some(outage::watch(plan, testbed).await?);
        }
        Step::Repair => testbed.faults.iter().for_each(|fault| fault.handle.lift()),
        Step::Send(amounts) => testbed.send_more(*amounts).await?,
        Step::Pod(action) => act_on_pod(*action, testbed).await?,
        Step::Cluster(event) => cluster::execute(*event, step.span, testbed).await?,
        Step::Print(print) => print::execute(print, testbed).await?,
        Step::StoredEarlier(endpoint) => store_unchecked(endpoint, testbed).await?,
        Step::Lightstep(Lightstep::Open { endpoint, token }) => {
            let backend =
                TracingBackend::open(endpoint, token, &testbed.gateway, &testbed.inspector)?;
            testbed.tracing_backends.push(backend);
        }
        Step::Lightstep(Lightstep::Receives { span, service }) => {
            let has_span = |backend: &TracingBackend| backend.has_span(span, service);
            let arrived =
                wait::until(testbed, |now| now.tracing_backends.last().is_some_and(has_span)).await;
            let (span, service) = (span.clone(), service.clone());
            return Ok(Some(Observation::AgentSpan { span, service, arrived }));
        }
        Step::InstallFails(InstallFails { values, error: expected }) => {
            let error = values.check().err().map(|error| error.to_string());
            return Ok(Some(Observation::Installed { expected: expected.clone(), error }));
        }
        Step::Wait(event) => return wait_for(event, testbed).await.map(Some),
        Step::Scrape(page) => return scrape(page, testbed).await.map(Some),
        Step::KillCollector => return sidecar::kill_collector(testbed).await.map(Some),
        Step::Secrets(action) => return sidecar::act_on_secrets(*action, testbed).await,
        Step::Call(call) => return call::execute(call, testbed).await,
    }
    Ok(None)
}

fn inject(fault: &Fault, step: Span, testbed: &mut Testbed) {
    let fault = fault.shortened(testbed.pace.scale.factor());
    for Endpoint { destination, vendor, .. } in &testbed.endpoints {
        if fault.provider.is_none_or(|provider| provider == destination.provider)
            && fault.endpoint.as_ref().is_none_or(|name| *name == destination.name)
            && fault.signal.is_none_or(|signal| destination.signals.contains(&signal))
        {
            let (handle, label) =
                (vendor.inject(fault.clone()), format!("{}: {fault}", destination.provider));
            testbed.faults.push(InjectedFault { handle, step, label });
        }
    }
}

async fn act_on_pod(action: PodAction, testbed: &mut Testbed<'_>) -> Result<(), CaseError> {
    testbed.mark(format!("pod: {action}"));
    let pod = testbed.pod()?;
    match action {
        PodAction::Terminate => {
            pod.terminate();
            wait::for_signal_handling(pod).await;
        }
        PodAction::Kill => pod.kill().await?,
        PodAction::Restart => {
            pod.stop().await?;
            pod.start().await?;
        }
    }
    Ok(())
}

async fn wait_for(event: &Wait, testbed: &mut Testbed<'_>) -> Result<Observation, CaseError> {
    testbed.workload()?.start();
    let requests = |now: &Testbed| now.exchanges().filter(|exchange| exchange.items > 0).count();
    let earlier = requests(testbed);
    if let Wait::For(period) = event {
        let wait = tokio::time::sleep(testbed.pace.scale.shorten(period.0));
        testbed.sampler.during(testbed.pod.as_ref(), wait).await;
    }
    let has_happened = |now: &Testbed| match *event {
        Wait::Sent(items) => now.ledger.progress().now().sent >= items,
        Wait::Stored(items) => now.ledger.progress().now().stored >= items,
        Wait::Requests(count) => requests(now) >= count,
        Wait::MoreRequests(count) => requests(now) - earlier >= count,
        Wait::Fault(Phase::Fired) => now.faults.iter().all(|fault| fault.handle.fired()),
        Wait::Fault(Phase::Ended) => now.faults.iter().all(|fault| fault.handle.finished()),
        Wait::For(_) => true,
    };
    Ok(Observation::Waited(wait::until(testbed, has_happened).await))
}

async fn scrape(step: &Scrape, testbed: &mut Testbed<'_>) -> Result<Observation, CaseError> {
    testbed.workload()?.finish().await;
    let mut poller = Poller::every(Duration::from_millis(50));
    loop {
        let page = testbed.pod()?.get(step.port, "/metrics").await;
        if verify_page(step, page.as_deref()).is_ok() || !poller.wait_within(SCRAPE_LIMIT).await {
            return Ok(Observation::Scraped(step.clone(), page));
        }
    }
}

async fn store_unchecked(step: &StoredEarlier, testbed: &mut Testbed<'_>) -> Result<(), CaseError> {
    let secret = SecretValue::Text("stored-by-an-earlier-release".into());
    testbed.inspector.secrets.add(&secret);
    let (provider, url) = (Provider::Splunk, "https://earlier.test");
    let usual = TelemetryRequest::new(&step.name, provider, url, &step.types, &secret);
    let request = TelemetryRequest { provider: step.provider.clone(), ..usual };
    let stored = testbed.control.api().store_unchecked(&request).await?;
    testbed.variables.set(&step.name, stored.telemetry_id.to_string());
    Ok(())
}
