//! Everything that is alive while a case runs.

use std::sync::Arc;
use std::time::Instant;

use byoo_input::Span;
use byoo_ledger::Ledger;
use byoo_mocks::federation::Federation;
use byoo_mocks::gateway::Gateway;
use byoo_mocks::pki::Authority;
use byoo_mocks::vendors::{Exchange, FaultHandle};
use byoo_record::Event;
use byoo_scenario::{Amounts, Plan, Variables};
use byoo_subject::Pod;

use crate::backend;
use crate::control_plane::{ControlPlane, Deployment};
use crate::endpoint::Endpoint;
use crate::error::CaseError;
use crate::inspector::Inspector;
use crate::outage_limits::Watched;
use crate::own_series::OwnSeries;
use crate::pace::Pace;
use crate::platform::{self, Platform};
use crate::sampler::Sampler;
use crate::tracing_backend::TracingBackend;
use crate::unmarked::Unmarked;
use crate::workload::Workload;

/// The system and its surroundings. Dropping it ends all of it, the pod first.
pub struct Testbed<'a> {
    pub plan: &'a Plan,
    pub pod: Option<Pod>,
    pub workload: Option<Workload>,
    pub deployment: Option<Deployment>,
    pub control: ControlPlane,
    pub endpoints: Vec<Endpoint>,
    /// The cluster around the pod, if its sidecar may scrape it.
    pub platform: Option<Platform>,
    /// The server at the cluster's federation address.
    pub store: Arc<Federation>,
    pub gateway: Gateway,
    pub ledger: Arc<Ledger>,
    pub own_series: Arc<OwnSeries>,
    /// What takes the records that a user's config derives, or gets elsewhere.
    pub unmarked: Option<Arc<Unmarked>>,
    pub faults: Vec<InjectedFault>,
    pub inspector: Arc<Inspector>,
    pub variables: Variables,
    pub tracing_backends: Vec<TracingBackend>,
    pub events: Vec<Event>,
    pub pace: Pace,
    pub sampler: Sampler<'a>,
    /// The outage that a step has measured.
    pub outage: Option<Watched>,
}

/// A fault at one vendor.
pub struct InjectedFault {
    pub handle: FaultHandle,
    pub step: Span,
    /// The vendor and the fault, for the timeline.
    pub label: String,
}

impl<'a> Testbed<'a> {
    /// Starts the gateway and the control plane, with nothing deployed.
    pub async fn start(plan: &'a Plan) -> Result<Self, CaseError> {
        let inspector = Inspector::new(plan);
        let observer = inspector.clone();
        let observer = Arc::new(move |head: &_, body: &_| observer.inspect(None, head, body));
        let gateway = Gateway::start(Arc::new(Authority::new()?)).await?.observed_by(observer);
        let store = platform::open_store(&plan.case.scenario, &gateway)?;
        let ledger = Ledger::new(plan.needs.records || plan.options.keep.is_some());
        Ok(Self {
            plan,
            pod: None,
            workload: None,
            deployment: None,
            control: ControlPlane::start(&plan.case.scenario, &gateway).await?,
            endpoints: Vec::new(),
            platform: None,
            store,
            gateway,
            sampler: Sampler::new(plan, ledger.progress().clone()),
            ledger,
            own_series: Arc::default(),
            unmarked: backend::unmarked(plan),
            faults: Vec::new(),
            inspector,
            variables: Variables::default(),
            tracing_backends: Vec::new(),
            events: Vec::new(),
            outage: None,
            pace: Pace::default(),
        })
    }

    pub fn workload(&mut self) -> Result<&mut Workload, CaseError> {
        self.workload.as_mut().ok_or(CaseError::NoWorkload)
    }

    pub fn pod(&mut self) -> Result<&mut Pod, CaseError> {
        self.pod.as_mut().ok_or(CaseError::NoWorkload)
    }

    /// Has the workload send all that is due, and takes readings meanwhile.
    pub async fn finish_sending(&mut self) {
        if let Some(workload) = &mut self.workload {
            self.sampler.during(self.pod.as_ref(), workload.finish()).await;
        }
    }

    /// Sends more, after what came before.
    pub async fn send_more(&mut self, amounts: Amounts) -> Result<(), CaseError> {
        self.finish_sending().await;
        self.workload()?.add(amounts);
        self.finish_sending().await;
        Ok(())
    }

    /// Every request to any vendor so far.
    pub fn exchanges(&self) -> impl Iterator<Item = Exchange> {
        self.endpoints.iter().flat_map(|endpoint| endpoint.vendor.exchanges())
    }

    /// Adds an event to the case's timeline.
    pub fn mark(&mut self, label: String) {
        let seconds = self.ledger.progress().seconds_at(Instant::now());
        self.events.push(Event { seconds, label });
    }
}
