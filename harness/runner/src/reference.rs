//! Runs a user's config while nothing goes wrong, so that its other runs can be held to that.

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use byoo_checks::{History, Reference, may_be_empty};
use byoo_config::CollectorConfig;
use byoo_contract::{Protocol, Signal};
use byoo_input::{Located, Span};
use byoo_ledger::comparison::{Effects, ItemLog};
use byoo_scenario::{Case, Plan, RunOptions, Sending, Step};
use futures::StreamExt;
use parking_lot::Mutex;
use tokio::sync::OnceCell;

/// The reference, or what became of a run that should have been healthy.
pub type Found = Result<Arc<Reference>, String>;

/// The references so far. Cases that send the same items through one config share theirs.
#[derive(Debug, Default)]
pub struct References(Mutex<HashMap<u64, Arc<OnceCell<Found>>>>);

impl References {
    /// The reference for `plan`, if it needs one. `execute` runs a plan.
    pub async fn of<F: Future<Output = History>>(
        &self,
        plan: &Plan,
        execute: impl Fn(Plan) -> F,
    ) -> Option<Found> {
        // An outage sends until a limit, so no other run would have the same items.
        let is_needed = plan.needs.reference && !plan.case.scenario.measures_outage();
        let healthy = is_needed.then(|| healthy(&plan.case))?;
        let soak_timing = healthy.scenario.workload.send.soak().map(|_| &plan.timing);
        let mut hasher = DefaultHasher::new();
        format!("{:?}", (&healthy.scenario, plan.needs.measurement, soak_timing)).hash(&mut hasher);
        healthy.files.values().for_each(|file| file.text().hash(&mut hasher));
        let cell = self.0.lock().entry(hasher.finish()).or_default().clone();
        Some(cell.get_or_init(|| find(plan, healthy, execute)).await.clone())
    }
}

/// `case` with all its items, and nothing else.
fn healthy(case: &Case) -> Case {
    let mut case = case.clone();
    let scenario = &mut case.scenario;
    let send = &scenario.workload.send;
    if send.soak().is_none() && send.counts().next().is_some() {
        let total =
            |signal| Some(Located { value: scenario.generated(signal), span: Span::default() });
        let [logs, points, spans] = [Signal::Logs, Signal::Metrics, Signal::Traces].map(total);
        scenario.workload.send = Sending { logs, points, spans, items: None, ..send.clone() };
        scenario.steps.clear();
    }
    scenario.steps.retain(|step| matches!(step.value, Step::Send(_)));
    (scenario.name, scenario.expect, scenario.cluster) = Default::default();
    let workload = &mut scenario.workload;
    // A soak's rate decides which items it sends.
    let rate = workload.send.soak().and(workload.send.rate);
    (workload.protocol, workload.send.rate, workload.send.batch) = (Protocol::Http, rate, None);
    if let Some(own) = &mut case.own {
        own.standard = None;
    }
    case
}

async fn find<F: Future<Output = History>>(
    plan: &Plan,
    healthy: Case,
    execute: impl Fn(Plan) -> F,
) -> Found {
    let options = Arc::new(RunOptions {
        validates: false,
        prints_settings: false,
        logs_items: false,
        observe_everything: false,
        keep: None,
        approves: true,
        ..RunOptions::clone(&plan.options)
    });
    let config = healthy.own.as_ref().map(|own| own.collector.clone()).unwrap_or_default();
    let processors = config.processors().into_iter().filter(|_| !plan.needs.measurement);
    let runs = [None, None].into_iter().chain(processors.map(Some)).map(|left_out| {
        let mut case = healthy.clone();
        if let Some((own, id)) = case.own.as_mut().zip(left_out) {
            own.collector = Arc::new(config.without_processor(id));
        }
        let mut run = Plan { seed: plan.seed, timeout: plan.timeout, ..Plan::of(&case, &options) };
        if case.scenario.workload.send.soak().is_some() {
            // The pace decides which items a soak sends.
            run.timing = plan.timing.clone();
        }
        // The case itself has the config validated.
        run.needs.validation = false;
        let history = execute(run);
        async move { (left_out, effects_of(history.await)) }
    });
    let mut runs =
        futures::stream::iter(runs).buffered(options.jobs()).collect::<Vec<_>>().await.into_iter();
    let mut next = || runs.next().map_or(Err("was not made".into()), |(_, effects)| effects);
    let both = [next()?, next()?];
    let without: BTreeMap<_, _> =
        runs.filter_map(|(id, effects)| Some((id?.to_owned(), effects.ok()?))).collect();
    Ok(Arc::new(Reference::new(both, without)))
}

/// Only a run in which every item was taken says what becomes of each.
fn effects_of(history: History) -> Result<Effects, String> {
    let has_crashed = history.pod.iter().flat_map(|pod| &pod.exits).any(|exit| !exit.was_signalled);
    if history.interruption.is_some() || has_crashed {
        Err("did not reach its end".into())
    } else if history.effects.values().any(|run| !run.is_complete) {
        Err("had items that the subject did not accept".into())
    } else {
        Ok(history.effects)
    }
}

/// Mocks and senders follow each config, so no item shows that a candidate connects differently.
fn log_connections(config: &CollectorConfig, log: &ItemLog) {
    for backend in &config.backends {
        if let Some(&signal) = backend.routes.keys().next() {
            log.add_fact(&backend.name, signal, "endpoint", backend.facts().join("; "));
        }
    }
    for signal in config.inlets.keys() {
        let own =
            config.receiving().into_iter().filter(|line| line.starts_with(signal.lowercase()));
        log.add_fact("the collector", *signal, "receiver", own.collect::<Vec<_>>().join("; "));
    }
}

/// Takes out of the ledger what the config of `plan` is meant to do, by its `reference`.
pub fn reconcile(plan: &Plan, history: &mut History, reference: Option<Found>) {
    // With no healthy run, the config's changes are in doubt, and are no failure.
    let own_run =
        || Arc::new(Reference::new([(); 2].map(|()| history.effects.clone()), BTreeMap::new()));
    let healthy = reference.clone().and_then(Result::ok);
    if let Some(reference) = &plan.needs.reference.then(|| healthy.unwrap_or_else(own_run)) {
        for summary in [&mut history.ledger].into_iter().chain(&mut history.ledger_at_deadline) {
            reference.reconcile(summary, &history.effects, |stream| {
                may_be_empty(plan, reference, stream)
            });
        }
        // A connector does not flush when it is stopped.
        let stops = plan
            .case
            .scenario
            .steps
            .iter()
            .any(|step| matches!(step.value, Step::Pod(_) | Step::KillCollector));
        if !stops && history.interruption.is_none() {
            for group in reference.lost_series(&history.effects) {
                history.ledger.add(group);
            }
        }
        if let Some(log) = &history.items {
            log.add_unmarked(&reference.effects);
        }
    }
    history.reference = reference;
    let Some(own) = plan.case.own.as_ref().filter(|own| own.gives_endpoints) else { return };
    let is_called = |stray: &String| {
        own.collector.calls(stray.rsplit_once(':').map_or(stray, |(host, _)| host))
    };
    (history.unanswered, history.strays) =
        std::mem::take(&mut history.strays).into_iter().partition(is_called);
    if let Some(pod) =
        history.pod.as_mut().filter(|pod| pod.unroutable > 0 && own.collector.calls_an_address())
    {
        pod.unroutable = 0;
        history.unanswered.push("addresses that the config's other components have".into());
    }
    if let Some(pod) = &mut history.pod {
        pod.overlay.applied.extend(own.collector.adapted.iter().cloned());
    }
    history.items.as_ref().inspect(|log| log_connections(&own.collector, log));
}
