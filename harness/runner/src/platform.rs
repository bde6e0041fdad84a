//! The cluster around a case's pod: its exporters, its federation target, and the tracker that
//! follows their series.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_STANDARD, Engine};
use byoo_agent::pod::Manifest;
use byoo_contract::Provider;
use byoo_contract::launch::{Backend, Environment};
use byoo_contract::platform_metrics::{DEFAULT_FEDERATION_TARGET, Source};
use byoo_ledger::platform::{Cause, Diagnosis, Expectations, PlatformTracker, diagnose};
use byoo_ledger::{Changes, SeriesTracker};
use byoo_mocks::cluster::{Cluster, Demand, OwnSeries, Placement, SharedCluster, serve_directly};
use byoo_mocks::federation::{Condition, Federation};
use byoo_mocks::gateway::Gateway;
use byoo_scenario::{Case, Plan, Scenario};
use byoo_subject::{Config, RealStore, SERVICE_ACCOUNT_TOKEN};
use parking_lot::RwLock;
use serde_json::Value;

use crate::error::CaseError;

/// A real Collector passes discovered nodes on, and then reloads its scrapes, each every 5 s.
const NODE_DISCOVERY: Duration = Duration::from_secs(12);

/// A running cluster.
pub struct Platform {
    /// Follows the series about the workload.
    pub tracker: Arc<PlatformTracker>,
    cluster: SharedCluster,
    route: Route,
    real_store: Option<RealStore>,
}

/// How the sidecar has been told to get at platform metrics.
enum Route {
    Direct,
    Off,
    /// From a target at which nothing is installed.
    WrongTarget(String),
    Federated(Arc<Federation>),
}

/// Has the gateway answer at the store's address. The agent asks there as soon as it starts, so
/// the store is empty until a workload is deployed.
pub fn open_store(scenario: &Scenario, gateway: &Gateway) -> Result<Arc<Federation>, CaseError> {
    let store = store_of(scenario);
    let front = Federation::new(store.condition);
    route(gateway, &store.at, &front);
    let settings = scenario.values.as_deref().cloned().unwrap_or_default().settings()?;
    settings.federation_target().inspect(|target| expect_requests_at(target, scenario, gateway));
    Ok(front)
}

/// Unless the store is at `target`, has the gateway answer there as a Service without a pod does.
fn expect_requests_at(target: &str, scenario: &Scenario, gateway: &Gateway) {
    if !target.eq_ignore_ascii_case(&store_of(scenario).at) {
        route(gateway, target, &Federation::new(Condition::Unreachable));
    }
}

fn store_of(scenario: &Scenario) -> byoo_scenario::Store {
    scenario.cluster.as_ref().map(|cluster| cluster.store.clone()).unwrap_or_default()
}

fn route(gateway: &Gateway, target: &str, front: &Arc<Federation>) {
    if let Some((host, Ok(port))) = target.rsplit_once(':').map(|(host, port)| (host, port.parse()))
    {
        gateway.route(host, port, front.router());
    }
}

/// The target that a sidecar with these variables should federate from. Unset means on.
fn federation_target(environment: &Environment) -> Option<String> {
    let overrides = environment
        .get("BYOO_OTEL_COLLECTOR_CONFIG_B64")
        .and_then(|text| BASE64_STANDARD.decode(text).ok());
    let overrides: Value =
        overrides.and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default();
    let federation = &overrides["platformMetricsFederation"];
    let target = federation["target"].as_str().filter(|target| !target.is_empty());
    (federation["enabled"] != false).then(|| target.unwrap_or(DEFAULT_FEDERATION_TARGET).into())
}

/// The store answers wherever `config` scrapes, unless the scenario is about the address: it moves
/// the store, names a target that is elsewhere, or watches while federation is off.
fn federated_route(
    plan: &Plan,
    told: Option<String>,
    config: &Config,
    gateway: &Gateway,
    store: &Arc<Federation>,
) -> Result<Route, CaseError> {
    let (scenario, scraped) = (&plan.case.scenario, config.federation_targets());
    let at = store_of(scenario).at;
    let as_told = match &told {
        None => Route::Off,
        Some(target) if target.eq_ignore_ascii_case(&at) => Route::Federated(store.clone()),
        Some(target) => Route::WrongTarget(target.clone()),
    };
    let is_about_address = match as_told {
        Route::Federated(_) => at != byoo_scenario::Store::default().at,
        Route::Off => plan.needs.platform && scenario.config.is_none(),
        Route::WrongTarget(_) | Route::Direct => true,
    };
    let is_told =
        |target: &&String| told.as_ref().is_some_and(|told| told.eq_ignore_ascii_case(target));
    match scraped.iter().find(|target| !is_told(target)) {
        Some(_) if !is_about_address => {
            for target in &scraped {
                route(gateway, target, store);
            }
            Ok(Route::Federated(store.clone()))
        }
        Some(target) if scenario.config.is_none() => {
            Err(CaseError::FederatesElsewhere { told, scraped: target.clone() })
        }
        _ => Ok(as_told),
    }
}

/// The model for a case, with its saved pages in place.
fn model(
    case: &Case,
    block: &byoo_scenario::Cluster,
    placement: Placement,
    seed: u64,
) -> Result<Cluster, CaseError> {
    let sending = &case.scenario.workload.send;
    let streamed = sending.sessions.as_deref().copied().unwrap_or(0);
    let demand = Demand::new(sending.requests_served().unwrap_or(0), streamed, seed);
    let mut cluster = Cluster::new(placement, &block.spec(), seed, &demand)?;
    for (&source, page) in &block.pages {
        let text = case.files.get(&page.file.value).map_or("", |file| file.text());
        cluster.adopt_page(source, text, page.pod.as_deref())?;
    }
    Ok(cluster)
}

impl Platform {
    /// Builds the cluster, if the sidecar could scrape anything or the plan needs one. `manifest`
    /// is what the sidecar was told, and `config` what was made of that.
    pub async fn open(
        plan: &Plan,
        (manifest, config): (&Manifest, &Config),
        provider: Provider,
        changes: Changes,
        gateway: &Gateway,
        store: &Arc<Federation>,
    ) -> Result<Option<Self>, CaseError> {
        let scenario = &plan.case.scenario;
        let block = scenario.cluster.as_deref().cloned().unwrap_or_default();
        let byoo_scenario::Workload { backend, shape, kind, .. } = scenario.workload;
        let mut environment =
            manifest.collector().map(|container| container.env.clone()).unwrap_or_default();
        environment.extend(scenario.env.clone());
        let route = match backend {
            Backend::Vm => Route::Direct,
            Backend::K8s => {
                federated_route(plan, federation_target(&environment), config, gateway, store)?
            }
        };
        let is_watched = plan.needs.platform;
        if !is_watched && (scenario.config.is_some() || matches!(route, Route::Off)) {
            return Ok(None);
        }
        let (instance_id, namespace) = (manifest.instance_id.clone(), manifest.namespace.clone());
        let placement = Placement { backend, shape, kind, instance_id, namespace };
        let cluster = Arc::new(RwLock::new(model(&plan.case, &block, placement, plan.seed)?));
        let tracker = Arc::new(PlatformTracker::new(Expectations {
            provider,
            backend,
            shape,
            changes,
            is_watched,
        }));
        tracker.offer(&cluster.read().own_series());

        let mut real_store = None;
        match &route {
            Route::Direct => serve_directly(&cluster, gateway, SERVICE_ACCOUNT_TOKEN),
            Route::Off => {}
            Route::WrongTarget(target) => expect_requests_at(target, scenario, gateway),
            Route::Federated(front) => {
                real_store =
                    plan.options.federation.start(front, &cluster, block.store.monitors).await?;
            }
        }
        let mut platform = Self { tracker, cluster, route, real_store };
        platform.publish().await?;
        Ok(Some(platform))
    }

    /// The series about the workload, from the sources that the sidecar can read.
    pub fn reachable_series(&self) -> Vec<OwnSeries> {
        let (report, mut series) = (self.tracker.report(), self.cluster.read().own_series());
        series
            .retain(|one| report.get(&one.source).is_some_and(|source| source.obstacle.is_none()));
        series
    }

    /// How much longer than an export the next series may take.
    pub fn discovery_delay(&self) -> Duration {
        let is_discovering =
            matches!(self.route, Route::Direct) && !self.tracker.has_heard_from(Source::Cadvisor);
        if is_discovering && !self.tracker.is_settled() { NODE_DISCOVERY } else { Duration::ZERO }
    }

    /// Changes the cluster. The tracker hears of the new values before any page can show them.
    pub fn change<T>(&self, change: impl FnOnce(&mut Cluster) -> T) -> T {
        let mut cluster = self.cluster.write();
        let outcome = change(&mut cluster);
        self.tracker.offer(&cluster.own_series());
        outcome
    }

    /// Waits until the sidecar can see the cluster as it is, and tells the tracker what keeps any
    /// source from it.
    pub async fn publish(&mut self) -> Result<(), CaseError> {
        if let (Some(store), Route::Federated(front)) = (&mut self.real_store, &self.route) {
            store.catch_up(front).await?;
        }
        let placement = self.cluster.read().placement().clone();
        for &source in Source::of(placement.backend) {
            let obstacle = match &self.route {
                Route::Direct => None,
                Route::Off => Some(Diagnosis::new(
                    Cause::FederationOff,
                    "`platformMetricsFederation` is not turned on",
                )),
                Route::WrongTarget(target) => Some(Diagnosis::new(
                    Cause::Unreachable,
                    format!("nothing is installed at {target}"),
                )),
                Route::Federated(front) => diagnose(front, source, &placement).await?,
            };
            self.tracker.publish(source, obstacle, SystemTime::now());
        }
        Ok(())
    }
}
