//! Plays one case: stands up the system and its surroundings, runs the workload and the steps,
//! takes it all down again, and judges what was observed.

mod control_plane;
mod endpoint;
mod enrichment;
mod exposed;
mod gauge;
mod images;
mod node_logs;
mod observation;
mod patience;
mod performance;
mod platform;
mod pod;
mod self_metrics;
mod store;
pub mod traffic;
mod trouble;
mod workload;

use std::sync::Arc;
use std::time::{Duration, Instant};

use byoo_contract::Signal;
use byoo_input::Span;
use byoo_ledger::{ExposedTracker, Ledger, SignalLedger, clip};
use byoo_mocks::federation::Federation;
use byoo_mocks::gateway::Gateway;
use byoo_mocks::pki::Authority;
use byoo_mocks::vendors::{Fault, FaultHandle};
use byoo_mocks::workloads::Sender;
use byoo_record::{CaseRecord, Event, Finding, Outcome};
use byoo_subject::{RenderError, Secrets, log_tail};

pub use self::control_plane::{ControlPlane, Deployment, Facts};
pub use self::endpoint::Endpoint;
pub use self::enrichment::expected_changes;
pub use self::gauge::Gauge;
pub use self::node_logs::NodeLogs;
pub use self::performance::Performance;
pub use self::platform::Platform;
pub use self::pod::{Pod, Supervision};
pub use self::store::StoreKind;
pub use self::trouble::Trouble;
pub use self::workload::Workload;
use crate::checks::{self, Check, History};
use crate::runner::Runner;
use crate::scenario::Case;
use crate::steps::{Project, Variables};

const DEFAULT_TIMEOUT: Duration = Duration::from_mins(2);

/// Everything that is alive while a case runs. Dropping it ends all of it.
pub struct Stage<'a> {
    /// The run's settings.
    pub runner: &'a Runner,
    /// What is being played.
    pub case: &'a Case,
    /// The case's own seed.
    pub seed: u64,
    /// The pod, once it is deployed.
    pub pod: Option<Pod>,
    workload: Option<Workload>,
    /// What the agent launched.
    pub deployment: Option<Deployment>,
    /// The API and the agent.
    pub control: ControlPlane,
    /// The registered endpoints.
    pub endpoints: Vec<Endpoint>,
    /// The cluster around the pod, if its sidecar may scrape it.
    pub platform: Option<Platform>,
    /// The server at the cluster's federation address.
    pub store: Arc<Federation>,
    /// The pod's only way out.
    pub gateway: Gateway,
    /// Where every item is followed.
    pub ledger: Arc<Ledger>,
    /// The faults that steps have injected.
    pub faults: Vec<Injected>,
    /// Every credential that the case has used.
    pub secrets: Secrets,
    /// What steps have found.
    pub findings: Vec<Finding>,
    /// What `{{name}}` stands for in a call.
    pub variables: Variables,
    /// The operator's tracing backends.
    pub lightstep: Vec<Project>,
    events: Vec<Event>,
    own_metrics: Arc<self_metrics::SelfMetrics>,
    exposed: Option<Arc<ExposedTracker>>,
}

/// A fault at one vendor.
pub struct Injected {
    /// Its progress.
    pub handle: FaultHandle,
    /// Its step.
    pub span: Span,
}

/// Plays `case` to its end. Whatever goes wrong becomes a finding.
pub async fn perform(runner: &Runner, case: &Case) -> Performance {
    let _turn = Gauge::take_turn(case).await;
    let mut stage = match Stage::new(runner, case).await {
        Ok(stage) => stage,
        Err(trouble) => return Performance::of_only(trouble.finding()),
    };
    let limit = case.scenario.timeout.map_or(DEFAULT_TIMEOUT, |period| period.0);
    let played =
        tokio::time::timeout(limit, stage.play()).await.unwrap_or(Err(Trouble::TimedOut(limit)));
    stage.conclude(played)
}

impl<'a> Stage<'a> {
    async fn new(runner: &'a Runner, case: &'a Case) -> Result<Self, Trouble> {
        let keep_records = runner.observe_everything
            || runner.keep.is_some()
            || case.scenario.expect.iter().any(|check| check.needs_records());
        let gateway = Gateway::start(Arc::new(Authority::new()?)).await?;
        let store = platform::open_store(&case.scenario, &gateway);
        Ok(Self {
            runner,
            case,
            seed: runner.seed_of(case),
            pod: None,
            workload: None,
            deployment: None,
            control: ControlPlane::start(&case.scenario, &gateway).await?,
            endpoints: Vec::new(),
            platform: None,
            store,
            gateway,
            ledger: Ledger::new(keep_records),
            faults: Vec::new(),
            secrets: Secrets::default(),
            findings: Vec::new(),
            variables: Variables::default(),
            lightstep: Vec::new(),
            events: Vec::new(),
            own_metrics: Arc::default(),
            exposed: None,
        })
    }

    async fn play(&mut self) -> Result<History, Trouble> {
        let case = self.case;
        if !case.scenario.telemetry.is_empty() {
            let expects_refusal =
                case.scenario.expect.iter().any(|it| matches!(it.value, Check::NotRendered(_)));
            match self.deploy().await {
                Err(Trouble::NotRendered(RenderError::Refused(why))) if expects_refusal => {
                    return Ok(History { render_refusal: Some(why), ..History::default() });
                }
                Ok(()) if case.scenario.workload.fails_to_start => {
                    let message = "the workload started, and should not have";
                    self.findings.push(Finding::new(Outcome::Deployed, message));
                }
                Err(Trouble::NotDeployed(_)) if case.scenario.workload.fails_to_start => {}
                deployed => deployed?,
            }
        }
        let gauge = Gauge::on(self);
        self.exposed.as_deref().inspect(|book| book.begin());
        for step in &case.scenario.steps {
            step.take(self, step.span).await?;
        }
        if let Some(workload) = &mut self.workload {
            workload.finish().await;
        }
        self.settle().await;
        let measured = gauge.and_then(|gauge| gauge.finish(self));
        self.await_own_series().await;
        let self_metrics = self.read_self_metrics().await;
        // Only now can late duplicates and leaks no longer arrive.
        let exit = match &mut self.pod {
            Some(pod) => pod.stop(&mut self.findings).await?,
            None => None,
        };
        self.gateway.drain().await;
        Ok(History { self_metrics, measured, exit, offer: self.offer()?, ..History::default() })
    }

    /// The tenant's path: register, attach, deploy. Then the kubelet's: start the pod.
    async fn deploy(&mut self) -> Result<(), Trouble> {
        let scenario = &self.case.scenario;
        for (position, entry) in scenario.telemetry.iter().enumerate() {
            let endpoint = Endpoint::register(entry, position, self).await?;
            self.endpoints.push(endpoint);
        }
        let deployment =
            self.control.deploy(scenario, &self.endpoints, &mut self.variables).await?;
        let mut openings = Vec::new();
        for (script, (provider, signal)) in
            traffic::scripts(self.case, self.seed)?.into_iter().zip(self.case.cells())
        {
            let changes = enrichment::expected_changes(scenario, &deployment, signal);
            if signal == Signal::Metrics {
                self.exposed = self.expose(&changes);
                self.open_platform(&deployment, provider, changes.clone()).await?;
                self.ledger.add_tracker(self.own_metrics.clone());
            }
            openings.push((
                self.ledger.open(SignalLedger::new(provider, script.traffic, changes)),
                script.opening,
            ));
        }
        let pod = Pod::prepare(self.runner, self.case, &deployment, &self.gateway).await?;
        let pod = self.pod.insert(pod);
        if scenario.config.is_none() {
            self.findings.extend(pod.wrong_ports());
        }
        if self.runner.validates {
            self.findings.extend(pod.validate(self.runner).await?);
        }
        pod.start(self.runner).await?;
        let send = &scenario.workload.send;
        let sender = Sender::from_env(pod.workload_env(), send.encoding, send.gzip)?;
        self.workload = Some(Workload::new(sender, send, self.ledger.progress(), openings));
        Ok(self.deployment.insert(deployment).launch.started().await?)
    }

    /// The workload.
    pub fn workload(&mut self) -> Result<&mut Workload, Trouble> {
        self.workload.as_mut().ok_or(Trouble::NothingDeployed)
    }

    /// The pod.
    pub fn pod(&mut self) -> Result<&mut Pod, Trouble> {
        self.pod.as_mut().ok_or(Trouble::NothingDeployed)
    }

    /// Gives `fault` to each vendor that it is meant for.
    pub fn inject(&mut self, fault: &Fault, span: Span) {
        for Endpoint { address, vendor, .. } in &self.endpoints {
            if fault.provider.is_none_or(|it| it == address.provider)
                && fault.signal.is_none_or(|it| address.signals.contains(&it))
            {
                self.faults.push(Injected { handle: vendor.inject(fault.clone()), span });
            }
        }
    }

    /// Marks the present on the case's timeline.
    pub fn note(&mut self, label: String) {
        self.events
            .push(Event { seconds: self.ledger.progress().seconds_at(Instant::now()), label });
    }

    fn conclude(mut self, played: Result<History, Trouble>) -> Performance {
        let log = self.pod.as_ref().map(Pod::log).unwrap_or_default();
        let mut findings = std::mem::take(&mut self.findings);
        let is_whole = played.is_ok();
        let observed =
            played.map_err(|trouble| findings.push(trouble.finding())).unwrap_or_default();
        let history = History {
            summary: self.ledger.close(),
            kept: self.ledger.take_records(),
            platform: self.platform.as_ref().map(|it| it.book.report()).unwrap_or_default(),
            exchanges: self
                .endpoints
                .iter()
                .map(|it| (it.address.clone(), it.vendor.exchanges()))
                .collect(),
            log: self.secrets.redact(&log),
            ..observed
        };
        if is_whole {
            findings.extend(checks::judge(self.case, &history));
            findings.extend(self.faults.iter().filter(|it| !it.handle.fired()).map(|it| {
                Finding::new(Outcome::FaultNeverFired, "this fault never affected a request")
                    .at(self.case.source.excerpt(it.span))
            }));
        }
        if self.runner.observe_everything && history.kept.overflowed {
            let message = "too many records were stored to keep for a comparison";
            findings.push(Finding::new(Outcome::TooManyRecords, message));
        }
        findings.extend(self.gateway.strays().into_iter().map(|host| {
            Finding::new(
                Outcome::StrayEgress,
                format!("the subject asked for {host}, which is no endpoint of its own"),
            )
        }));
        if self.secrets.appear_in(&log) {
            findings.push(Finding::new(Outcome::SecretInLog, "the subject printed a credential"));
        }
        findings.dedup();
        findings
            .iter_mut()
            .flat_map(Finding::free_text)
            .for_each(|text| *text = self.secrets.redact(text));

        let log_tail = log_tail(&history.log).filter(|_| !findings.is_empty()).map(clip).collect();
        let record = CaseRecord {
            ledger: history.summary.counts,
            measured: history.measured,
            findings,
            not_carried: history.summary.not_carried.clone(),
            overlay: self.pod.as_ref().map(|pod| pod.overlay().applied.clone()).unwrap_or_default(),
            log_tail,
            timeline: self.ledger.progress().timeline(),
            events: self.timeline_events(&history),
            ..CaseRecord::default()
        };
        let config = self.pod.as_ref().map(|pod| pod.overlay().config.clone());
        Performance { record, history, config, secrets: self.secrets }
    }

    /// The steps' marks, and the first few requests that a fault affected.
    fn timeline_events(&self, history: &History) -> Vec<Event> {
        let faulted = history.exchanges.iter().flat_map(|(address, exchanges)| {
            exchanges.iter().filter(|it| it.fault.is_some()).take(50).map(|it| Event {
                seconds: self.ledger.progress().seconds_at(it.at),
                label: match it.status {
                    Some(status) => format!("fault: {} answered {status}", address.provider),
                    None => format!("fault: {} gave no reply", address.provider),
                },
            })
        });
        let mut events: Vec<_> = self.events.iter().cloned().chain(faulted).collect();
        events.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        events
    }
}
