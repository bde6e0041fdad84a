//! All that a probe found out. Every report is rendered from it, and it holds no secret.

use std::collections::BTreeMap;

use byoo_contract::{Provider, Signal, named_enum};
use byoo_record::{Counts, Provenance, Verdict};
use indexmap::{IndexMap, IndexSet};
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

named_enum! {
    /// The most that is known of all the items that an endpoint acknowledged.
    pub enum Evidence {
        /// It said that it took them.
        Accepted = "accepted",
        /// Each was read back.
        Found = "found",
        /// Each was read back, and is what was sent.
        FoundUnchanged = "found-unchanged",
    }
}

/// One probe of one endpoint.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ProbeRecord {
    /// The worst result among the checks that `fail_on` covers.
    pub verdict: Verdict,
    /// When it was made, and by which release.
    #[serde(flatten)]
    pub provenance: Provenance,
    /// What was not looked at, and why.
    #[serde(default)]
    pub not_checked: Vec<String>,
    /// The checks or groups that `--only` asked for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub only: Vec<String>,
    /// Known failures that no longer occur.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gone: Vec<String>,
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
    /// What `works` rests on. Absent if nothing shows that the endpoint keeps what it is sent.
    pub evidence: Option<Evidence>,
    /// Its limit on a request's size, if one was found.
    pub size_limit: Option<SizeLimit>,
    /// What became of the acknowledged items. Absent if storage was not checked.
    pub ledger: Option<Counts>,
    /// How many requests were sent, or would be.
    pub requests: u64,
    /// The size of their bodies as sent.
    pub bytes: u64,
    /// Every check that applies, in order.
    pub checks: Vec<CheckRecord>,
}

/// The limits on a request's body that were found.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub struct SizeLimit {
    /// On the wire.
    pub as_sent: Option<SizeRange>,
    /// After decompression.
    pub decompressed: Option<SizeRange>,
}

/// Two sizes in bytes, with a limit between them.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub struct SizeRange {
    /// The largest that was accepted.
    pub accepted: u64,
    /// The smallest that was refused.
    pub refused: u64,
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
    /// How many items of each kind failed, if the failure is about some kinds only.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub kinds: BTreeMap<String, u64>,
    /// The cause that a file of known failures gives for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub known: Option<String>,
    /// The file that holds the failed request's body.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub saved_request: Option<String>,
    /// A command that sends that request again. Credentials are shell variables in it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub curl: Option<String>,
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

impl ProbeRecord {
    pub(crate) fn checks(&self) -> impl Iterator<Item = (&SignalRecord, &CheckRecord)> + Clone {
        self.signals
            .iter()
            .flat_map(|signal| signal.checks.iter().map(move |check| (signal, check)))
    }

    /// The skipped checks, in a line for each reason. One that some signal did run has its signal.
    pub(crate) fn skipped(&self) -> Vec<String> {
        let mut by_reason = IndexMap::<_, IndexSet<_>>::new();
        for (signal, check) in self.checks().filter(|(_, check)| check.outcome == Outcome::Skipped)
        {
            let mut alike = self.checks().filter(|(_, other)| other.id == check.id);
            let is_general = alike.all(|(_, other)| other.detail == check.detail);
            let prefix =
                if is_general { String::new() } else { format!("{}/", signal.signal.lowercase()) };
            by_reason.entry(&check.detail).or_default().insert(prefix + &check.id);
        }
        by_reason
            .into_iter()
            .map(|(why, ids)| format!("{}: {why}", Vec::from_iter(ids).join(", ")))
            .collect()
    }

    /// Sets the verdict. A pass needs evidence for each signal, and a run of each check asked for.
    pub fn judge(&mut self) {
        let has_run = |name: &String| {
            self.checks()
                .any(|(_, check)| is_named(&check.id, name) && check.outcome != Outcome::Skipped)
        };
        // Older records have no `evidence`.
        let has_evidence =
            |signal: &SignalRecord| signal.evidence.is_some() || signal.works == Verdict::Pass;
        let has_looked = self.signals.iter().all(has_evidence) && self.only.iter().all(has_run);
        let counted = self.checks().filter(|(_, check)| check.counts_under(self.fail_on));
        let worst = counted
            .map(|(_, check)| check.outcome.verdict())
            .max()
            .unwrap_or(Verdict::Inconclusive);
        self.verdict = if has_looked { worst } else { worst.max(Verdict::Inconclusive) };
    }
}

/// Whether `name` is the id of a check, or its group.
pub fn is_named(id: &str, name: &str) -> bool {
    let group = id.split('.').next().unwrap_or_default();
    id.eq_ignore_ascii_case(name) || group.eq_ignore_ascii_case(name)
}

impl CheckRecord {
    /// Whether its outcome is part of the probe's verdict.
    pub(crate) fn counts_under(&self, fail_on: Level) -> bool {
        self.known.is_none() && (self.level == Level::Must || fail_on != Level::Must)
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
