//! Deploys a case's workload: the tenant registers, attaches and deploys, and the kubelet starts
//! the pod.

use std::collections::BTreeSet;
use std::sync::Arc;

use axum::Router;
use axum::routing::get;
use byoo_contract::Signal;
use byoo_ledger::{Changes, ExposedTracker, SignalLedger};
use byoo_mocks::workloads::{EXPOSED_HOST, EXPOSED_PORT, Exposed, Sender};
use byoo_scenario::{Exposes, Plan};
use byoo_subject::{Pod, PodError, PodSpec, TimeScale, namespaces};

use crate::backend::{self, ClientIdentity};
use crate::endpoint::Endpoint;
use crate::enrichment::expected_changes;
use crate::error::CaseError;
use crate::own_series::Scraper;
use crate::pace::Pace;
use crate::platform::Platform;
use crate::testbed::Testbed;
use crate::traffic;
use crate::workload::Workload;

/// `components` is what the subject has listed, if it has. It returns the tracker of the
/// workload's own page, if there is one.
pub async fn deploy(
    testbed: &mut Testbed<'_>,
    components: Option<BTreeSet<String>>,
) -> Result<Option<Arc<ExposedTracker>>, CaseError> {
    let Testbed { plan, control, gateway, ledger, inspector, variables, endpoints, .. } = testbed;
    let (case, scenario) = (&plan.case, &plan.case.scenario);
    let identity = ClientIdentity::for_case(plan, gateway.authority())?;
    for position in 0..scenario.telemetry.len() {
        let api = control.client();
        let endpoint =
            Endpoint::register(plan, position, api, gateway, (ledger, inspector), &identity)
                .await?;
        variables.set(&endpoint.destination.name, endpoint.id.to_string());
        endpoints.push(endpoint);
    }
    let deployment = control.deploy(scenario, endpoints, variables).await?;
    let (plan, launch) = (testbed.plan, &deployment.launch);

    let (mut signals, mut exposed, mut metrics) = (Vec::new(), None, None);
    let entries = scenario.telemetry.iter().zip(&testbed.endpoints);
    let cells = entries.flat_map(|(entry, endpoint)| {
        entry.signals().into_iter().map(move |signal| (entry, endpoint, signal))
    });
    for (traffic, (entry, endpoint, signal)) in traffic::of_case(plan)?.into_iter().zip(cells) {
        let (provider, changes) =
            (entry.provider.value, expected_changes(scenario, &deployment, signal));
        if signal == Signal::Metrics && metrics.is_none() {
            // A config that gives the endpoints has receivers of its own, which `unmarked` follows.
            if !entry.is_from_config {
                testbed.ledger.add_tracker(testbed.own_series.clone());
            }
            metrics = Some((provider, changes.clone()));
            exposed = expose(testbed, &changes);
        }
        let items =
            backend::routed(SignalLedger::new(provider, traffic.items, changes), entry, plan);
        signals
            .extend(endpoint.ledger.as_ref().map(|ledger| (ledger.open(items), traffic.initial)));
    }

    let mut spec = PodSpec {
        subject: plan.options.subject.clone(),
        components,
        renderer: plan.options.renderer.clone(),
        overlay: plan.overlay,
        supervised: scenario.supervised,
        secrets: testbed.inspector.secrets.clone(),
        ..PodSpec::of(launch)?
    };
    spec.sidecar_env.extend(scenario.env.clone());
    let own = case.own.as_ref().map(|own| &*own.collector);
    let local = own.iter().flat_map(|config| &config.backends).find(|backend| backend.is_local());
    if let Some(backend) = local.filter(|_| !namespaces::are_in_use()) {
        // No client reaches this machine through a proxy.
        return Err(PodError::NotIsolated(format!("the exporter to {}", backend.name)).into());
    }
    own.inspect(|config| backend::fit_spec(&mut spec, config));
    let pod = testbed.pod.insert(Pod::prepare(spec, &testbed.gateway).await?);
    if plan.needs.recording {
        return Ok(None);
    }
    if let Some(config) = own {
        backend::write_stand_ins(pod, config, &identity, testbed.gateway.authority())?;
    }
    if let Some((provider, changes)) = &metrics {
        let (gateway, store) = (&testbed.gateway, &testbed.store);
        let sidecar = (&launch.manifest, pod.rendered());
        testbed.platform =
            Platform::open(plan, sidecar, *provider, changes.clone(), gateway, store).await?;
        if let Some(platform) = &testbed.platform {
            testbed.ledger.add_tracker(platform.tracker.clone());
        }
        let platform = testbed.platform.as_ref().map(|platform| platform.tracker.clone() as _);
        testbed.own_series.expect(Scraper::new(pod.config(), changes, platform));
    }
    if let Some(unmarked) = &testbed.unmarked {
        testbed.ledger.add_tracker(unmarked.clone());
    }
    if plan.options.validates {
        pod.validate(plan.options.prints_settings).await?;
    } else if plan.needs.validation {
        pod.require_valid().await?;
    }
    let scale = scale_time(pod, plan).await?;
    pod.start().await?;
    testbed.pace = Pace::start(scale);
    let send = &scenario.workload.send;
    let sender = Sender::from_env(&backend::workload_env(pod, plan), send.encoding, send.gzip)?;
    testbed.workload =
        Some(Workload::new(sender, send, &testbed.pace, testbed.ledger.progress(), signals));
    testbed.deployment.insert(deployment).launch.started().await?;
    Ok(exposed)
}

/// A case whose subject cannot keep scaled time runs in real time, unless it is optional.
async fn scale_time(pod: &mut Pod, plan: &Plan) -> Result<TimeScale, PodError> {
    if !plan.timing.scales() {
        return Ok(TimeScale::REAL);
    }
    match pod.scale_time(|limit| plan.timing.scale_within(limit)).await {
        Err(PodError::NotScaled(_)) if !plan.case.scenario.optional => Ok(TimeScale::REAL),
        result => result,
    }
}

/// Has the gateway answer for the workload's own Prometheus page, if it has one.
fn expose(testbed: &Testbed, changes: &Changes) -> Option<Arc<ExposedTracker>> {
    let &Exposes { series, pages } = testbed.plan.case.scenario.workload.exposes.as_deref()?;
    let exposed = Exposed::new(series, pages, testbed.plan.seed, traffic::now_seconds());
    let tracker =
        Arc::new(ExposedTracker::new(exposed, changes, testbed.ledger.progress().clone()));
    testbed.ledger.add_tracker(tracker.clone());
    let pages = tracker.clone();
    let router = Router::new().route("/metrics", get(async move || pages.next_page()));
    testbed.gateway.route(EXPOSED_HOST, EXPOSED_PORT, router);
    Some(tracker)
}
