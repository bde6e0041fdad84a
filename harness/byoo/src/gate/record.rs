//! The gate's record: all that it found out. Every report of a gate is rendered from it.

use std::collections::BTreeSet;
use std::fmt;

use byoo_compat::change::Change;
use byoo_compat::queries::{Impact, Query, Unparsed};
use byoo_contract::named_enum;
use byoo_ledger::comparison::Cause;
use byoo_record::{Finding, Provenance, RunRecord, Verdict};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

named_enum! {
    /// One of the things that a gate judges.
    pub enum Part {
        /// Whether items arrive, and what is stored of them.
        Delivery = "delivery",
        /// What the telemetry looks like, the queries that depend on that, and the settings.
        Compatibility = "compatibility",
        /// What they cost.
        Throughput = "throughput",
    }
}

/// One comparison of a candidate with a baseline.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct GateRecord {
    /// The worst verdict among the reasons.
    pub verdict: Verdict,
    /// Why, worst first. Each part that ran has at least one.
    pub reasons: Vec<Reason>,
    /// The collector in use now.
    pub baseline: String,
    /// The one that would replace it.
    pub candidate: String,
    /// The seed that all content was drawn from.
    pub seed: u64,
    /// How long the gate took.
    pub seconds: f64,
    /// When it began, and the release of `byoo`.
    #[serde(flatten)]
    pub provenance: Provenance,
    /// The cases that both sides ran.
    pub cases: Vec<String>,
    /// How their findings compare.
    pub delivery: Delivery,
    /// How the stored items differ, with failures first.
    #[serde(default)]
    pub content: Vec<ContentChange>,
    /// How the effective settings differ, with failures first.
    #[serde(default)]
    pub settings: Vec<SettingChange>,
    /// The feature gates whose default has changed.
    #[serde(default)]
    pub feature_gates: Vec<String>,
    /// What could not be compared.
    #[serde(default)]
    pub not_checked: BTreeSet<String>,
    /// How the telemetry differs: first what affects a query, and additions last.
    pub changes: Vec<JudgedChange>,
    /// Differences that one run showed, and two more did not.
    pub unrepeated_changes: Vec<Change>,
    /// The entries of the accept file that match no change.
    pub unused_acceptances: Vec<String>,
    /// How many queries were read.
    pub queries: usize,
    /// Those that could not be checked in full.
    pub unparsed: Vec<Unparsed>,
    /// Those that read no metric that the baseline showed.
    #[serde(default)]
    pub unseen_queries: Vec<Query>,
    /// The measurements of both sides, as `byoo bench --baseline` records them.
    pub throughput: Option<RunRecord>,
}

impl GateRecord {
    /// The record of a gate that has shown nothing yet.
    pub fn new([baseline, candidate]: [String; 2], seed: u64, cases: Vec<String>) -> Self {
        Self {
            verdict: Verdict::Inconclusive,
            reasons: Vec::new(),
            baseline,
            candidate,
            seed,
            seconds: 0.0,
            cases,
            delivery: Delivery::default(),
            content: Vec::new(),
            settings: Vec::new(),
            feature_gates: Vec::new(),
            not_checked: BTreeSet::new(),
            provenance: Provenance::default(),
            changes: Vec::new(),
            unrepeated_changes: Vec::new(),
            unused_acceptances: Vec::new(),
            queries: 0,
            unparsed: Vec::new(),
            unseen_queries: Vec::new(),
            throughput: None,
        }
    }

    /// Notes something that the gate was asked to judge, and could not.
    pub fn could_not_check(&mut self, part: Part, message: String) {
        self.not_checked.insert(message.clone());
        self.reasons.push(Reason { verdict: Verdict::Inconclusive, part, message });
    }

    /// Whether everything that `part` was asked to judge could be checked so far.
    pub fn is_complete(&self, part: Part) -> bool {
        !self
            .reasons
            .iter()
            .any(|reason| reason.part == part && reason.verdict == Verdict::Inconclusive)
    }

    /// Puts the reasons in order, and sets the verdict from them. Without any, nothing was shown.
    pub fn conclude(&mut self) {
        self.reasons.sort_by_key(|reason| std::cmp::Reverse(reason.verdict));
        self.verdict = self.reasons.first().map_or(Verdict::Inconclusive, |reason| reason.verdict);
    }
}

/// One ground for the verdict.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Reason {
    /// What it makes of the gate.
    pub verdict: Verdict,
    /// The part that it comes from.
    pub part: Part,
    /// The ground, in a sentence.
    pub message: String,
}

/// The findings of both sides, set against each other.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Delivery {
    /// The candidate has these, or more of them, run after run. They fail the gate.
    pub worse: Vec<FindingGroup>,
    /// The baseline has these, or more of them, run after run.
    pub better: Vec<FindingGroup>,
    /// Both have these.
    pub shared: Vec<FindingGroup>,
    /// One side had these in one run, and not when the case was run again.
    pub unrepeated: Vec<FindingGroup>,
    /// The deprecation warnings that only the candidate prints.
    pub new_deprecations: Vec<String>,
}

/// One finding, with every case that has it.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct FindingGroup {
    /// The finding, as the first of the cases has it.
    pub finding: Finding,
    /// The cases.
    pub cases: Vec<String>,
    /// A command that runs the first of them again.
    pub replay: String,
}

/// A change in the telemetry, and what follows from it.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct JudgedChange {
    /// The change.
    #[serde(flatten)]
    pub change: Change,
    /// The same change, as other providers spell it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<Change>,
    /// It passes if it is an addition or is accepted.
    pub verdict: Verdict,
    /// What the accept file says about it.
    pub accepted: Option<Acceptance>,
    /// The queries that it affects.
    pub impacts: Vec<Impact>,
}

/// One way in which the stored items differ.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ContentChange {
    /// The field, and what happened to it.
    #[serde(flatten)]
    pub cause: Cause,
    /// It passes if it is a fix or is accepted.
    pub verdict: Verdict,
    /// Whether it makes items of built-in cases exactly what the ledger expects.
    pub is_fix: bool,
    /// What the accept file says about it.
    pub accepted: Option<Acceptance>,
    /// How many items it concerns.
    pub items: u64,
    /// The cases that show it.
    pub cases: Vec<String>,
    /// The endpoints that do.
    pub endpoints: BTreeSet<String>,
    /// The ids of the items in the first case, as ranges.
    pub ids: String,
    /// What the baseline stored of the first item.
    pub before: Option<String>,
    /// What the candidate did.
    pub after: Option<String>,
    /// A checksum of every id and value that differs.
    pub digest: String,
}

impl ContentChange {
    /// The first item, before and after.
    pub fn example(&self) -> String {
        [&self.before, &self.after].map(|text| text.as_deref().unwrap_or("nothing")).join(" → ")
    }
}

/// One effective setting that differs.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SettingChange {
    /// Its section, type of component and path on the baseline.
    pub setting: String,
    /// Its value there. Free text is not shown.
    pub from: String,
    /// Its value on the candidate.
    pub to: String,
    /// Its new path, if it has moved.
    pub moved_to: Option<String>,
    /// It fails if it bears on delivery and is not accepted.
    pub verdict: Verdict,
    /// What the accept file says about it.
    pub accepted: Option<Acceptance>,
}

impl fmt::Display for SettingChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { setting, from, to, .. } = self;
        match &self.moved_to {
            Some(path) if from == to && self.verdict == Verdict::Pass => {
                write!(f, "{setting}: moved to {path}")
            }
            Some(path) => write!(f, "{setting}: {from} → {to}, and moved to {path}"),
            None => write!(f, "{setting}: {from} → {to}"),
        }
    }
}

/// Why a change is valid.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Acceptance {
    /// The reason.
    pub reason: String,
    /// Where upstream made or announced the change.
    pub upstream: String,
}
