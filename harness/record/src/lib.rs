//! The run record: all that a run found out. Every report is rendered from it.

mod finding;
mod interval;
mod measurement;
mod outcome;
pub mod report;

use std::collections::BTreeSet;
use std::ops::AddAssign;

use byoo_contract::{Provider, Signal, named_enum};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::finding::Finding;
pub use self::interval::Interval;
pub use self::measurement::{Comparison, Latency, Measurement, Ratios};
pub use self::outcome::Outcome;

named_enum! {
    /// A judgement. Where there are several, the last in this order wins.
    #[derive(Default)]
    pub enum Verdict {
        /// Every check held.
        #[default]
        Pass = "pass",
        /// Nothing failed, but something could not be checked.
        Inconclusive = "inconclusive",
        /// A check failed.
        Fail = "fail",
    }
}

/// One run of many cases.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct RunRecord {
    /// The worst of the cases' verdicts.
    pub verdict: Verdict,
    /// The seed that all content was drawn from.
    pub seed: u64,
    /// The collector under test, as `--subject` names it.
    pub subject: String,
    /// Whether the run had a network namespace with only loopback.
    pub isolated: bool,
    /// What the harness changed in the collector's configs.
    pub overlay: BTreeSet<String>,
    /// How long the run took.
    pub seconds: f64,
    /// The cases, in the order in which they were listed.
    pub cases: Vec<CaseRecord>,
}

/// One case.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct CaseRecord {
    /// The case's name.
    pub name: String,
    /// What its scenario shows.
    pub title: String,
    /// The worst verdict among its findings that are not known.
    pub verdict: Verdict,
    /// Its provider, if it has exactly one.
    pub provider: Option<Provider>,
    /// Each attached signal with its provider.
    pub cells: Vec<(Provider, Signal)>,
    /// What became of the workload's items.
    pub ledger: Counts,
    /// What went wrong.
    pub findings: Vec<Finding>,
    /// Known findings of this case that no longer occur.
    pub gone: Vec<String>,
    /// What the provider's format could not carry.
    pub not_carried: Vec<NotCarried>,
    /// What the harness changed in the collector's config.
    pub overlay: BTreeSet<String>,
    /// The subject's last lines, if the case has findings.
    pub log_tail: Vec<String>,
    /// A command that runs this case again.
    pub replay: String,
    /// The folder that holds the case's config, log and traffic, if they were kept.
    pub kept: Option<String>,
    /// How long the case took.
    pub seconds: f64,
    /// Its progress.
    pub timeline: Vec<Moment>,
    /// When its faults and other steps took effect.
    pub events: Vec<Event>,
    /// What it cost, if it was measured.
    #[serde(flatten)]
    pub measured: Option<Measurement>,
    /// How that compares with a baseline, if there was one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compared: Option<Comparison>,
}

impl CaseRecord {
    /// The findings that are not known.
    pub fn open_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.known.is_none())
    }

    /// Whether it passes only because what kept it from being checked is known.
    pub fn is_skipped(&self) -> bool {
        self.verdict == Verdict::Pass
            && self.findings.iter().any(|it| it.verdict == Verdict::Inconclusive)
    }

    /// Sets the verdict from the findings.
    pub fn judge(&mut self) {
        self.verdict =
            self.open_findings().map(|finding| finding.verdict).max().unwrap_or_default();
    }
}

/// How many items met each fate.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Counts {
    /// Sent by the workload.
    pub attempted: u64,
    /// Accepted by the subject.
    pub acknowledged: u64,
    /// Turned away by the subject.
    pub refused: u64,
    /// Sent without a clear reply.
    pub indeterminate: u64,
    /// Stored by the vendor as expected.
    pub delivered: u64,
    /// Acknowledged, and never stored.
    pub lost: u64,
    /// Stored more than once.
    pub duplicated: u64,
    /// Stored with a difference.
    pub altered: u64,
    /// Turned away for good by the vendor.
    pub rejected: u64,
    /// Beyond the provider's format.
    pub unrepresentable: u64,
    /// Stored, but never sent to that endpoint.
    pub unexpected: u64,
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        macro_rules! add {
            ($($count:ident)+) => { $(self.$count += other.$count;)+ };
        }
        add!(attempted acknowledged refused indeterminate delivered lost duplicated altered rejected
            unrepresentable unexpected);
    }
}

/// Something that a provider's format cannot hold.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct NotCarried {
    /// The provider.
    pub provider: Provider,
    /// What it cannot hold.
    pub name: String,
    /// Why not.
    pub reason: String,
    /// How many items had it.
    pub items: u64,
}

/// Running totals at one time.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Moment {
    /// Since the case began.
    pub seconds: f64,
    /// Items that the workload has had a reply for.
    pub sent: u64,
    /// Items that vendors have stored.
    pub stored: u64,
}

/// Something that the scenario did.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Event {
    /// Since the case began.
    pub seconds: f64,
    /// What happened.
    pub label: String,
}
