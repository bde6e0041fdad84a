//! Deploys a case's workload: the tenant registers, attaches and deploys, and the kubelet starts
//! the pod.

use std::collections::BTreeSet;
use std::sync::Arc;

use axum::Router;
use axum::routing::get;
use byoo_contract::Signal;
use byoo_ledger::{Changes, ExposedTracker, SignalLedger};
use byoo_mocks::workloads::{EXPOSED_HOST, EXPOSED_PORT, Exposed, Sender};
use byoo_scenario::Exposes;
use byoo_subject::{Pod, PodSpec};

use crate::endpoint::Endpoint;
use crate::enrichment::expected_changes;
use crate::error::CaseError;
use crate::own_series::Scraper;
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
    for position in 0..scenario.telemetry.len() {
        let api = control.client();
        let endpoint =
            Endpoint::register(scenario, position, api, gateway, ledger, inspector).await?;
        variables.set(&endpoint.destination.name, endpoint.id.to_string());
        endpoints.push(endpoint);
    }
    let deployment = control.deploy(scenario, endpoints, variables).await?;
    let (plan, launch) = (testbed.plan, &deployment.launch);

    let (mut signals, mut exposed, mut metric_changes) = (Vec::new(), None, None);
    for (traffic, (provider, signal)) in
        traffic::of_case(case, plan.seed)?.into_iter().zip(case.cells())
    {
        let changes = expected_changes(scenario, &deployment, signal);
        if signal == Signal::Metrics {
            testbed.ledger.add_tracker(testbed.own_series.clone());
            metric_changes = Some(changes.clone());
            exposed = expose(testbed, &changes);
            let Testbed { gateway, store, ledger, platform, .. } = testbed;
            *platform =
                Platform::open(plan, &launch.manifest, provider, changes.clone(), gateway, store)
                    .await?;
            if let Some(platform) = platform {
                ledger.add_tracker(platform.tracker.clone());
            }
        }
        let ledger = testbed.ledger.open(SignalLedger::new(provider, traffic.items, changes));
        signals.push((ledger, traffic.initial));
    }

    // A script that cannot list its components may not take other subcommands either.
    let can_validate = components.is_some();
    let mut spec = PodSpec {
        subject: plan.options.subject.clone(),
        components,
        renderer: plan.options.renderer.clone(),
        config: case.file(scenario.config.as_ref()).cloned(),
        overlay: plan.overlay,
        supervised: scenario.supervised,
        secrets: testbed.inspector.secrets.clone(),
        ..PodSpec::of(launch)?
    };
    spec.sidecar_env.extend(scenario.env.clone());
    let pod = testbed.pod.insert(Pod::prepare(spec, &testbed.gateway).await?);
    if let Some(changes) = &metric_changes {
        let platform = testbed.platform.as_ref().map(|platform| platform.tracker.clone() as _);
        testbed.own_series.expect(Scraper::new(pod.config(), changes, platform));
    }
    if plan.options.validates {
        pod.validate(plan.options.prints_settings).await?;
    } else if can_validate && plan.needs.validation {
        pod.require_valid().await?;
    }
    pod.start().await?;
    let send = &scenario.workload.send;
    let sender = Sender::from_env(pod.workload_env(), send.encoding, send.gzip)?;
    testbed.workload = Some(Workload::new(sender, send, testbed.ledger.progress(), signals));
    testbed.deployment.insert(deployment).launch.started().await?;
    Ok(exposed)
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
