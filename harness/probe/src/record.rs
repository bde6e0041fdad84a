//! All that a probe found out. Every report is rendered from it, and it holds no secret.

use byoo_contract::{Provider, Signal, named_enum};
use byoo_record::{Counts, Verdict};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

named_enum! {
    /// How much a rule matters, from most to least.
    pub enum Level {
        /// BYOO or the protocol requires it.
        Must = "must",
        /// It is advised.
        Should = "should",
        /// The protocol requires it, but the Collector copes without.
        Tolerated = "tolerated",
    }
}

named_enum! {
    /// Which of the two verdicts a rule bears on. A SHOULD decides neither.
    pub enum VerdictScope {
        /// Whether the endpoint works with BYOO.
        Works = "works",
        /// Whether it conforms to the protocol.
        Conforms = "conforms",
        /// Both.
        Both = "both",
    }
}

named_enum! {
    /// How a check ended.
    pub enum Outcome {
        /// The rule holds.
        Pass = "pass",
        /// It does not.
        Fail = "fail",
        /// The check ran and could not tell, or an earlier failure stood in its way.
        Inconclusive = "inconclusive",
        /// It was not asked for.
        Skipped = "skipped",
        /// This was a dry run.
        Planned = "planned",
    }
}

/// One probe of one endpoint.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ProbeRecord {
    /// The worst result among the checks that `fail_on` covers.
    pub verdict: Verdict,
    /// The provider.
    pub provider: Provider,
    /// The endpoint, without any user name, password or query.
    pub endpoint: String,
    /// Whose requests were sent as the valid traffic.
    pub subject: String,
    /// The value of the attribute `byoo_probe` on every item.
    pub marker: String,
    /// `must`, or `should` if any failed check fails the run.
    pub fail_on: Level,
    /// Whether nothing was sent.
    pub dry_run: bool,
    /// How long the probe took.
    pub seconds: f64,
    /// The results for each signal.
    #[serde(rename = "lanes")]
    pub signals: Vec<SignalRecord>,
}

/// One signal, at the host that takes it.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SignalRecord {
    /// The host that BYOO sends the signal to.
    pub host: String,
    /// The signal.
    pub signal: Signal,
    /// Whether a tenant's telemetry would arrive.
    pub works: Verdict,
    /// Whether the endpoint follows the provider's protocol.
    pub conforms: Verdict,
    /// What became of the acknowledged items. Absent if storage was not checked.
    pub ledger: Option<Counts>,
    /// How many requests were sent, or would be.
    pub requests: u64,
    /// The size of their bodies as sent.
    pub bytes: u64,
    /// Every check that applies, in order.
    pub checks: Vec<CheckRecord>,
}

/// One check.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct CheckRecord {
    /// Its stable id.
    pub id: String,
    /// How much it matters.
    pub level: Level,
    /// Which verdict it bears on.
    pub bears_on: VerdictScope,
    /// How it ended.
    pub outcome: Outcome,
    /// Whether an earlier failure kept it from running. Older records do not say.
    pub blocked: Option<bool>,
    /// The rule.
    pub rule: String,
    /// Where the rule comes from.
    pub source: String,
    /// What was found. It may be empty for a pass.
    pub detail: String,
    /// What a failure means for a tenant.
    pub consequence: String,
    /// What to do about a failure.
    pub fix: String,
    /// The requests that were judged, with their replies.
    pub exchanges: Vec<Exchange>,
}

/// One request and its reply.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Exchange {
    /// The method and URL, then the body's type, coding and content.
    pub request: String,
    /// The size of the body as sent.
    pub bytes: u64,
    /// The status, type and start of the reply, or why there was none. Absent in a dry run.
    pub reply: Option<String>,
    /// How long the reply took.
    pub seconds: f64,
}

impl SignalRecord {
    /// The signal's part in the probe's verdict.
    pub fn verdict(&self, fail_on: Level) -> Verdict {
        let counted = self.checks.iter().filter(|check| check.counts_under(fail_on));
        counted.map(|check| check.outcome.verdict()).fold(self.works, Verdict::max)
    }
}

impl CheckRecord {
    /// Whether its outcome is part of the probe's verdict.
    pub fn counts_under(&self, fail_on: Level) -> bool {
        self.level == Level::Must || fail_on != Level::Must
    }

    /// Whether an earlier failure kept it from running.
    pub(crate) fn was_blocked(&self) -> bool {
        self.outcome == Outcome::Inconclusive && self.blocked.unwrap_or(self.exchanges.is_empty())
    }
}

impl Outcome {
    /// What it adds to a verdict.
    pub fn verdict(self) -> Verdict {
        match self {
            Self::Pass | Self::Skipped => Verdict::Pass,
            Self::Inconclusive | Self::Planned => Verdict::Inconclusive,
            Self::Fail => Verdict::Fail,
        }
    }
}
