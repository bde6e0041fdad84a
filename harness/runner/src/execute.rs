//! Executes one plan: starts the testbed, runs the workload and the steps, and stops it all again.

use std::collections::BTreeSet;
use std::time::Instant;

use byoo_checks::{EndpointLog, History, Interruption, Observation};
use byoo_compat::policy::SourceInventory;
use byoo_compat::snapshot::identity;
use byoo_contract::Signal;
use byoo_input::Span;
use byoo_mocks::vendors::Record;
use byoo_scenario::Plan;
use byoo_subject::Pod;

use crate::deploy::deploy;
use crate::endpoint::Endpoint;
use crate::error::CaseError;
use crate::meter::ResourceMeter;
use crate::platform::Platform;
use crate::sampler::SoakObserver;
use crate::testbed::Testbed;
use crate::{application, outage, own_page, steps, timeline, traffic, wait};

/// All that can be observed of `plan`. `components` is what the subject has listed, if it has.
pub async fn execute(
    plan: &Plan,
    components: Option<BTreeSet<String>>,
    observer: Option<SoakObserver>,
) -> History {
    let (began, mut history) = (Instant::now(), History::default());
    match Testbed::start(plan).await {
        Err(error) => history.interruption = Some(error.into()),
        Ok(mut testbed) => {
            testbed.sampler.observer = observer;
            history.items = plan.options.logs_items.then(|| testbed.ledger.log_items());
            let run = run(&mut testbed, components, &mut history);
            history.interruption = match tokio::time::timeout(plan.timeout, run).await {
                Ok(result) => result.err().map(Into::into),
                Err(_) => Some(Interruption::TimedOut),
            };
            history = collect(testbed, history);
            timeline::put_in_production_time(&mut history);
        }
    }
    History { duration: began.elapsed(), ..history }
}

/// Observations go straight into `history`, so that a case that ends early keeps them.
async fn run(
    testbed: &mut Testbed<'_>,
    components: Option<BTreeSet<String>>,
    history: &mut History,
) -> Result<(), CaseError> {
    let (needs, scenario) = (testbed.plan.needs, &testbed.plan.case.scenario);
    let mut exposed = None;
    if !scenario.telemetry.is_empty() {
        match deploy(testbed, components).await {
            Err(CaseError::NotDeployed(_)) if scenario.workload.fails_to_start => {}
            deployed => exposed = deployed?,
        }
    }
    if let Some((pod, command)) =
        testbed.pod.as_ref().zip(scenario.workload.command.as_ref()).filter(|_| needs.recording)
    {
        history.recording = Some(application::record(testbed.plan, pod, command).await?);
        return Ok(());
    }
    if scenario.workload.fails_to_start && testbed.deployment.is_some() {
        history.steps.push((Span::default(), Observation::Deployed));
    }
    let progress = testbed.ledger.progress();
    let measured_pod = testbed.pod.as_ref().filter(|_| needs.measurement);
    let meter =
        measured_pod.and_then(|pod| ResourceMeter::start(Some(pod), progress, &scenario.workload));
    exposed.inspect(|page| page.begin());
    for step in &scenario.steps {
        let observation = steps::execute(step, testbed).await?;
        history.steps.extend(observation.map(|observation| (step.span, observation)));
    }
    testbed.finish_sending().await;
    let growth = testbed.sampler.growth();
    if !wait::settle(testbed).await && testbed.pod.as_mut().is_some_and(Pod::is_running) {
        history.ledger_at_deadline = Some(testbed.ledger.close());
    }
    history.measured = meter.and_then(|meter| {
        let wire_bytes = testbed.exchanges().map(|exchange| exchange.bytes).sum();
        meter.finish(testbed.pod.as_ref(), wire_bytes, || {
            // Whether a config's changes are the meant ones is judged later.
            let changed =
                testbed.ledger.effects().values().map(|run| run.altered.len()).sum::<u64>();
            testbed.ledger.close().counts.delivered + changed
        })
    });
    if let Some(measured) = &mut history.measured {
        measured.memory_growth_bytes_per_minute = growth;
    }
    outage::conclude(testbed, history);
    history.own_series_are_missing = needs.own_series && !own_page::await_series(testbed).await;
    history.own_metrics = own_page::read(testbed).await;
    own_page::sample(testbed).await;
    // An endpoint that stayed down would only hold up the shutdown.
    if testbed.endpoints.iter().any(|endpoint| endpoint.ledger.is_none()) {
        testbed.faults.iter().for_each(|fault| fault.handle.lift());
    }
    // Late duplicates and leaks can arrive until the subject has stopped.
    if let Some(pod) = &mut testbed.pod {
        pod.stop().await?;
    }
    testbed.gateway.drain().await;
    let faults = testbed.faults.iter();
    history
        .steps
        .extend(faults.map(|fault| (fault.step, Observation::FaultFired(fault.handle.fired()))));
    if needs.sources {
        history.sources = sources(testbed)?;
    }
    Ok(())
}

/// The metrics that the workload and the platform offered.
fn sources(testbed: &Testbed) -> Result<SourceInventory, CaseError> {
    let case = &testbed.plan.case;
    let mut sources = SourceInventory {
        backend: case.scenario.workload.backend,
        shape: case.scenario.workload.shape,
        platform: testbed.platform.iter().flat_map(Platform::reachable_series).collect(),
        ..SourceInventory::default()
    };
    let signals = traffic::of_case(testbed.plan)?.into_iter().map(|traffic| traffic.items);
    for points in signals.filter(|items| items.signal() == Signal::Metrics) {
        for id in 0..points.count() {
            if let Some((name, series)) = identity(&Record::Otlp(points.item(id))) {
                sources.workload.add(name, series);
            }
        }
    }
    Ok(sources)
}

/// Ends the testbed, and adds what its parts recorded.
fn collect(testbed: Testbed, observed: History) -> History {
    let (events, faults) = (timeline::events(&testbed), timeline::faults(&testbed));
    let Testbed {
        pod,
        ledger,
        endpoints,
        platform,
        gateway,
        inspector,
        sampler,
        pace,
        unmarked,
        ..
    } = testbed;
    let log = |endpoint: &Endpoint| EndpointLog {
        destination: endpoint.destination.clone(),
        exchanges: endpoint.vendor.exchanges(),
    };
    let endpoints: Vec<_> = endpoints.iter().map(log).collect();
    let (tallies, leaks) = inspector.finish();
    let (summary, mut effects) = (ledger.close(), ledger.effects());
    unmarked.inspect(|unmarked| unmarked.add_to(&mut effects));
    History {
        effects,
        tallies,
        leaks,
        pod: pod.map(Pod::into_history),
        ledger: summary,
        stored: ledger.take_records(),
        platform: platform.map(|platform| platform.tracker.report()).unwrap_or_default(),
        endpoints,
        strays: gateway.strays(),
        secrets: inspector.secrets.clone(),
        timeline: ledger.progress().timeline(),
        time_scale: pace.scale,
        fell_behind: if observed.outage.is_some() {
            observed.fell_behind
        } else {
            pace.fell_behind()
        },
        events,
        faults,
        readings: sampler.finish(),
        ..observed
    }
}
