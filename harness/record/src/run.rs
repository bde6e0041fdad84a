//! The run record: all that a run found out.

use std::collections::BTreeSet;
use std::ops::{AddAssign, Deref, DerefMut};

use byoo_contract::{Provider, Signal};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::finding::Finding;
use crate::measurement::{Comparison, Measurement};
use crate::outage::Outage;
use crate::provenance::Provenance;
use crate::timeline::{FaultPeriod, Reading};
use crate::verdict::Verdict;

/// Declares a list that is written to JSON beside its verdict. The verdict is always computed from
/// the list, so the one in a saved record is never read.
macro_rules! judged_list {
    ($(#[$doc:meta])* $name:ident($key:ident: $item:ty), $json:ident = $json_name:literal) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
        #[serde(from = $json_name, into = $json_name)]
        pub struct $name(Vec<$item>);

        #[derive(Serialize, Deserialize, JsonSchema)]
        struct $json {
            verdict: Verdict,
            $key: Vec<$item>,
        }

        impl From<$json> for $name {
            fn from(json: $json) -> Self { Self(json.$key) }
        }

        impl From<$name> for $json {
            fn from(list: $name) -> Self { Self { verdict: list.verdict(), $key: list.0 } }
        }

        impl From<Vec<$item>> for $name {
            fn from(all: Vec<$item>) -> Self { Self(all) }
        }

        impl Deref for $name {
            type Target = Vec<$item>;
            fn deref(&self) -> &Vec<$item> { &self.0 }
        }

        impl DerefMut for $name {
            fn deref_mut(&mut self) -> &mut Vec<$item> { &mut self.0 }
        }
    };
}

judged_list! {
    /// The cases of a run.
    Cases(cases: CaseRecord), CasesJson = "CasesJson"
}

judged_list! {
    /// The findings of a case.
    Findings(findings: Finding), FindingsJson = "FindingsJson"
}

impl Cases {
    fn verdict(&self) -> Verdict {
        let judged = self.iter().filter(|case| !case.is_skipped());
        judged.map(CaseRecord::verdict).max().unwrap_or(Verdict::Inconclusive)
    }
}

impl Findings {
    fn verdict(&self) -> Verdict {
        let open = self.iter().filter(|finding| finding.known.is_none());
        open.map(|finding| finding.outcome.verdict()).max().unwrap_or(Verdict::Pass)
    }
}

/// One run of many cases.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct RunRecord {
    /// When it ran, and on which release.
    #[serde(flatten)]
    pub provenance: Provenance,
    /// What it could not observe, in any of its cases.
    #[serde(default)]
    pub not_checked: BTreeSet<String>,
    /// Its share of the cases, if it ran only one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// The seed that all content was drawn from.
    pub seed: u64,
    /// The collector under test, as `--subject` names it.
    pub subject: String,
    /// Whether the subject had no route out of the machine.
    pub isolated: bool,
    /// What the harness changed in the collector's configs.
    pub overlay: BTreeSet<String>,
    /// How long the run took.
    pub seconds: f64,
    /// The cases, in the order in which they were listed.
    #[serde(flatten)]
    pub cases: Cases,
}

impl RunRecord {
    /// The worst of the cases' verdicts. A run that skipped every case has shown nothing.
    pub fn verdict(&self) -> Verdict {
        self.cases.verdict()
    }
}

/// One of several equal shares of a run's cases.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Shard {
    /// Which share it is, from 1.
    pub number: usize,
    /// How many there are.
    pub of: usize,
}

/// One case.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct CaseRecord {
    /// The case's name.
    pub name: String,
    /// What its scenario shows.
    pub title: String,
    /// What went wrong.
    #[serde(flatten)]
    pub findings: Findings,
    /// Its provider, if it has exactly one.
    pub provider: Option<Provider>,
    /// Each attached signal with its provider.
    pub cells: Vec<(Provider, Signal)>,
    /// What became of the workload's items.
    pub ledger: Counts,
    /// What could not be observed.
    #[serde(default)]
    pub not_checked: BTreeSet<String>,
    /// Known findings of this case that no longer occur.
    pub gone: Vec<String>,
    /// What the provider's format could not carry.
    pub not_carried: Vec<NotCarried>,
    /// What the harness changed in the collector's config.
    pub overlay: BTreeSet<String>,
    /// The subject's warnings and errors, once each, if the case has findings.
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
    /// When each fault was in force.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub faults: Vec<FaultPeriod>,
    /// The subject's memory and queue over time.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub readings: Vec<Reading>,
    /// What it cost, if it was measured.
    #[serde(flatten)]
    pub measured: Option<Measurement>,
    /// How that compares with a baseline, if there was one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compared: Option<Comparison>,
    /// How long an outage it rode out, if that was measured.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outage: Option<Outage>,
}

impl CaseRecord {
    /// The findings that are not known.
    pub fn open_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.known.is_none())
    }

    /// Whether it passes only because what kept it from being checked is known.
    pub fn is_skipped(&self) -> bool {
        self.verdict() == Verdict::Pass
            && self.findings.iter().any(|finding| finding.verdict == Verdict::Inconclusive)
    }

    /// The worst verdict among the findings that are not known.
    pub fn verdict(&self) -> Verdict {
        self.findings.verdict()
    }
}

/// How many items had each outcome.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Counts {
    /// Sent by the workload.
    pub attempted: u64,
    /// Accepted by the subject.
    pub acknowledged: u64,
    /// Refused by the subject.
    pub refused: u64,
    /// Sent without a clear reply.
    pub indeterminate: u64,
    /// Stored by the vendor as expected.
    pub delivered: u64,
    /// Acknowledged, and never stored.
    pub lost: u64,
    /// Stored only after their deadline.
    #[serde(default)]
    pub late: u64,
    /// Stored more than once.
    pub duplicated: u64,
    /// Stored with a difference.
    pub altered: u64,
    /// Permanently rejected by the vendor.
    pub rejected: u64,
    /// Beyond the provider's format.
    pub unrepresentable: u64,
    /// Stored, but never sent to that endpoint.
    pub unexpected: u64,
    /// Left out by a user's config, as in its healthy runs.
    #[serde(default)]
    pub dropped: u64,
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        macro_rules! add {
            ($($count:ident)+) => { $(self.$count += other.$count;)+ };
        }
        add!(attempted acknowledged refused indeterminate delivered lost late duplicated altered
            rejected unrepresentable unexpected dropped);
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
    /// Those of the sent items that the subject did not acknowledge.
    #[serde(default)]
    pub refused: u64,
}

/// Something that the scenario did.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Event {
    /// Since the case began.
    pub seconds: f64,
    /// What happened.
    pub label: String,
}
