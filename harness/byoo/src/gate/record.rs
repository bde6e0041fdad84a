//! The gate's record: all that it found out. Every report of a gate is rendered from it.

use byoo_compat::change::Change;
use byoo_compat::queries::{Impact, Unparsed};
use byoo_contract::named_enum;
use byoo_record::{Finding, RunRecord, Verdict};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

named_enum! {
    /// One of the things that a gate judges.
    pub enum Part {
        /// Whether items arrive.
        Delivery = "delivery",
        /// What they look like to the tenant, and the queries that depend on that.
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
    /// The cases that both sides ran.
    pub cases: Vec<String>,
    /// How their findings compare.
    pub delivery: Delivery,
    /// How the telemetry differs, with additions last.
    pub changes: Vec<JudgedChange>,
    /// Differences that one run showed, and two more did not.
    pub unrepeated_changes: Vec<Change>,
    /// The entries of the accept file that match no change.
    pub unused_acceptances: Vec<String>,
    /// How many queries were read.
    pub queries: usize,
    /// Those that could not be checked in full.
    pub unparsed: Vec<Unparsed>,
    /// The measurements of both sides, as `byoo bench --baseline` records them.
    pub throughput: Option<RunRecord>,
}

impl GateRecord {
    /// Puts the reasons in order, and sets the verdict from them. Without any, nothing was shown.
    pub fn conclude(&mut self) {
        self.reasons.sort_by_key(|it| std::cmp::Reverse(it.verdict));
        self.verdict = self.reasons.first().map_or(Verdict::Inconclusive, |it| it.verdict);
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
    /// It passes if it is an addition or is accepted.
    pub verdict: Verdict,
    /// What the accept file says about it.
    pub accepted: Option<Acceptance>,
    /// The queries that it affects.
    pub impacts: Vec<Impact>,
}

/// Why a change is valid.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Acceptance {
    /// The reason.
    pub reason: String,
    /// Where upstream made or announced the change.
    pub upstream: String,
}
