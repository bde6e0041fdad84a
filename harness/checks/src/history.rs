//! All that was observed in one case. It holds facts, and no judgement of them.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use byoo_compat::policy::SourceInventory;
use byoo_contract::platform_metrics::Source;
use byoo_input::Span;
use byoo_ledger::comparison::{Effects, ItemLog};
use byoo_ledger::platform::SourceReport;
use byoo_ledger::{Destination, LedgerSummary, StoredRecords};
use byoo_mocks::vendors::Exchange;
use byoo_record::{Event, FaultPeriod, Measurement, Moment, Outage, Reading};
use byoo_scenario::Call;
use byoo_scenario::step::Scrape;
use byoo_subject::{PodError, PodHistory, RenderError, Secrets, TimeScale, WrittenFile};

use crate::reference::Reference;
use crate::tallies::Tallies;

/// All that was observed in one case.
#[derive(Debug, Default)]
pub struct History {
    /// Why the case ended early, if it did.
    pub interruption: Option<Interruption>,
    /// What the harness was short of while the case ran.
    pub shortage: Option<Shortage>,
    /// What each step saw, with the step's place in the scenario.
    pub steps: Vec<(Span, Observation)>,
    /// What became of every item.
    pub ledger: LedgerSummary,
    /// The same at the moment when the deadline passed, if it did while the subject still ran.
    pub ledger_at_deadline: Option<LedgerSummary>,
    /// What the checks on each request and record gathered.
    pub tallies: Tallies,
    /// Each place in a request that held a credential which it should not.
    pub leaks: BTreeSet<String>,
    /// The stored records, if the plan needs them.
    pub stored: StoredRecords,
    /// Each stored item, if the run is to be compared with another.
    pub items: Option<Arc<ItemLog>>,
    /// What a user's config did to the items, if the plan needs that.
    pub effects: Effects,
    /// What it does in healthy runs, or what became of one of those, if the plan needs them.
    pub reference: Option<Result<Arc<Reference>, String>>,
    /// The hosts that its components called, and that no mock was meant to answer for.
    pub unanswered: Vec<String>,
    /// What the workload's program sent, if the plan needs only that.
    pub recording: Option<String>,
    /// What became of each source of platform metrics.
    pub platform: BTreeMap<Source, SourceReport>,
    /// What each vendor was asked, and what it answered.
    pub endpoints: Vec<EndpointLog>,
    /// Each address that the subject asked for, and that is none of its endpoints.
    pub strays: Vec<String>,
    /// What the pod ran and printed, and how it ended.
    pub pod: Option<PodHistory>,
    /// The subject's own metrics page just before it was stopped, if the plan needs it.
    pub own_metrics: Option<String>,
    /// Whether the plan needs the series on that page at the vendor, and they never got there.
    pub own_series_are_missing: bool,
    /// What the workload and the platform offered, if the plan needs it.
    pub sources: SourceInventory,
    /// What the case cost, if the plan needs that.
    pub measured: Option<Measurement>,
    /// How long an outage it rode out, if a step measured that.
    pub outage: Option<Outage>,
    /// Every credential that the case used.
    pub secrets: Secrets,
    /// The running totals over time.
    pub timeline: Vec<Moment>,
    /// When steps and faults took effect.
    pub events: Vec<Event>,
    /// When each fault was in force.
    pub faults: Vec<FaultPeriod>,
    /// The subject's memory and queue over time.
    pub readings: Vec<Reading>,
    /// How much faster than production the case ran. The timeline has production's times.
    pub time_scale: TimeScale,
    /// Whether the machine's own delays could have changed the result in that scaled time.
    pub fell_behind: bool,
    /// Whether a sidecar that refused to start here does start on the plainest input.
    pub serves_plain_input: bool,
    /// How long the case took.
    pub duration: Duration,
}

impl History {
    /// What the subject printed. It may hold secrets.
    pub fn log(&self) -> &str {
        self.pod.as_ref().map_or("", |pod| &pod.log)
    }

    /// The reason that the subject gave for not starting, if it gave one.
    pub fn refusal_to_start(&self) -> Option<&str> {
        match self.interruption.as_ref()? {
            Interruption::Pod(
                PodError::InvalidConfig(why) | PodError::Render(RenderError::Refused(why)),
            ) => Some(why),
            _ => None,
        }
    }

    /// The address of the pod, if there was one.
    pub fn pod_ip(&self) -> Option<IpAddr> {
        self.pod.as_ref()?.ip
    }
}

/// The requests to one endpoint.
#[derive(Debug)]
pub struct EndpointLog {
    /// The endpoint.
    pub destination: Arc<Destination>,
    /// Its requests, oldest first.
    pub exchanges: Vec<Exchange>,
}

/// Why a case ended early.
#[derive(Debug)]
pub enum Interruption {
    /// The pod could not be prepared or started.
    Pod(PodError),
    /// The cluster rejected the workload, or could not pull its images, for this reason.
    NotDeployed(String),
    /// The rendered config goes against a setting that the case is about, in this way.
    IgnoredSetting(String),
    /// The workload's program gave nothing to follow.
    Program(ProgramFailure),
    /// The case ran past its limit.
    TimedOut,
    /// A part of the testbed failed.
    Testbed(String),
    /// The harness panicked.
    Panicked(String),
}

/// Why the workload's program gave nothing to follow. Each has the program's last lines.
#[derive(Debug)]
pub enum ProgramFailure {
    /// It ended well, and had sent no item.
    SentNothing {
        /// Its name.
        program: String,
        /// What it printed.
        output: String,
    },
    /// It failed.
    Failed {
        /// How.
        why: String,
        /// What it printed.
        output: String,
    },
}

/// Trouble on the harness's side, which a subject cannot tell from a vendor's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shortage {
    /// It did not run for so long.
    Time(Duration),
    /// It had no more file descriptors.
    Descriptors,
}

/// What one step saw.
#[derive(Debug)]
pub enum Observation {
    /// The workload started, in a scenario that says that it must not.
    Deployed,
    /// Whether the event that a `wait` step waits for came.
    Waited(bool),
    /// The items per second that the workload reached, in an outage for which that was too few.
    RateMissed(u32),
    /// Whether a fault affected any request to one of its endpoints.
    FaultFired(bool),
    /// A call, with its variables replaced, and its last reply.
    Called(Box<Call>, Reply),
    /// A `scrape` step, and the last page that it read.
    Scraped(Scrape, Option<String>),
    /// The end of a rotation.
    Rotated {
        /// Whether the sidecar became healthy with the new secrets.
        recovered: bool,
        /// Whether the workload's idle connection was closed on the way.
        connection_closed: bool,
    },
    /// Whether a killed collector came back.
    Restarted(bool),
    /// The files that the renderer wrote.
    Audited(Vec<WrittenFile>),
    /// The wait for a span of the agent's.
    AgentSpan {
        /// The span's name.
        span: String,
        /// Its `service.name`.
        service: String,
        /// Whether it came.
        arrived: bool,
    },
    /// An attempt to install values that must be refused.
    Installed {
        /// The text that the error must hold.
        expected: String,
        /// The error, if there was one.
        error: Option<String>,
    },
}

/// The reply to a call.
#[derive(Debug)]
pub struct Reply {
    /// Its status.
    pub status: http::StatusCode,
    /// Its body.
    pub text: String,
}

impl Reply {
    /// The body as JSON, or null.
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.text).unwrap_or_default()
    }

    /// The API key that it issues, if it answers a request for one.
    pub fn issued_key(&self, call: &Call) -> Option<String> {
        let is_key_request = call.requests().iter().any(|(_, path)| *path == "/v1/keys");
        self.json()["value"].as_str().filter(|_| is_key_request).map(Into::into)
    }
}
