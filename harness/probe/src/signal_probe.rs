//! The probe of one signal: its items, its sender, and the record of its checks.

use byoo_contract::{SecretValue, Signal};
use byoo_ledger::translation::translate;
use byoo_mocks::workloads::Traffic;
use byoo_record::{Counts, Verdict};
use byoo_sidecar::OfflineExporter;
use byoo_subject::Subject;

use crate::answer::{Answer, Disposition};
use crate::items::{IdRange, TestItems};
use crate::options::{Probe, ProbeError};
use crate::payload::Payload;
use crate::record::{CheckRecord, Level, Outcome, SignalRecord, VerdictScope};
use crate::recorder::Recorder;
use crate::rule::{Judgement, NotPassed, Rule};
use crate::sender::Sender;
use crate::target::{Protocol, shown};
use crate::{credential, encoder};

pub struct SignalProbe<'a> {
    pub options: &'a Probe,
    pub signal: Signal,
    pub protocol: Protocol,
    pub items: TestItems,
    /// The valid items that the endpoint said it had taken.
    pub acknowledged: Vec<u32>,
    /// Whether the endpoint acknowledged garbage, so that its acknowledgements prove nothing.
    pub accepts_anything: bool,
    pub ledger: Option<Counts>,
    pub sender: Sender<'a>,
    pub wrong_secret: SecretValue,
    /// It has the wrong secret, so that no payload holds the real one.
    exporter: OfflineExporter,
    recorder: Option<Recorder>,
    checks: Vec<CheckRecord>,
}

impl<'a> SignalProbe<'a> {
    pub async fn open(
        options: &'a Probe,
        signal: Signal,
        marker: &str,
    ) -> Result<Self, ProbeError> {
        let Probe { target, subject, .. } = options;
        let wrong_secret = credential::wrong_secret(&target.secret).map_err(ProbeError::local)?;
        let exporter = encoder::build(target, signal, &wrong_secret).map_err(ProbeError::local)?;
        let mut probe = Self {
            options,
            signal,
            protocol: target.protocol(),
            items: TestItems::new(signal, marker).map_err(ProbeError::local)?,
            acknowledged: Vec::new(),
            accepts_anything: false,
            ledger: None,
            sender: Sender::new(options, signal, exporter.timeout()),
            wrong_secret,
            exporter,
            recorder: None,
            checks: Vec::new(),
        };
        if *subject != Subject::Embedded {
            let started =
                Recorder::start(subject, target, signal, probe.wrong_secret.clone()).await;
            let failed = |why| ProbeError::local(format!("cannot record {subject}: {why}"));
            probe.recorder = Some(started.map_err(failed)?);
        }
        // Each authority is tried now, so that a bad file is bad input and not a finding.
        for roots in [probe.extra_authority(), target.secret.field("caFile")].into_iter().flatten()
        {
            probe.sender.trust(Some(roots))?;
        }
        probe
            .sender
            .trust(target.secret.field("caFile").filter(|_| target.secret_can_hold_ca(signal)))?;
        Ok(probe)
    }

    /// An authority that was given, but that BYOO would not have.
    pub fn extra_authority(&self) -> Option<&'a str> {
        let target = &self.options.target;
        let unused =
            target.secret.field("caFile").filter(|_| !target.secret_can_hold_ca(self.signal));
        target.ca_pem.as_deref().or(unused)
    }

    /// Runs `check` unless it is skipped or cannot be run, and records how it ended.
    pub async fn check(&mut self, rule: &Rule, check: impl AsyncFnOnce(&mut Self) -> Judgement) {
        let was_blocked = self.sender.blocked.is_some();
        let judgement = if self.options.skip.iter().any(|name| rule.is_named(name)) {
            Err(NotPassed::Skipped("--skip".into()))
        } else if let Some(why) = &self.sender.blocked {
            Err(NotPassed::Inconclusive(format!("not run, as {why}")))
        } else {
            check(self).await
        };
        let has_plan = self.options.dry_run && self.sender.blocked.is_none();
        let (outcome, detail) = match judgement {
            Err(NotPassed::Skipped(why)) => (Outcome::Skipped, why),
            _ if has_plan => (Outcome::Planned, String::new()),
            Ok(remark) => (Outcome::Pass, remark),
            Err(NotPassed::Fail(why)) => (Outcome::Fail, why),
            Err(NotPassed::Inconclusive(why)) => (Outcome::Inconclusive, why),
        };
        let record = CheckRecord {
            id: rule.id.into(),
            level: rule.level,
            bears_on: rule.scope,
            outcome,
            blocked: Some(was_blocked),
            rule: rule.text.into(),
            source: rule.source(self.protocol),
            detail,
            consequence: rule.consequence.into(),
            fix: rule.fix.into(),
            exchanges: std::mem::take(&mut self.sender.exchanges),
        };
        self.checks.push(record);
    }

    /// Whether the format can carry item `id`, so that it is in the requests for its range.
    pub fn is_carried(&self, id: u32) -> bool {
        let (provider, previous) = (self.options.target.provider, self.items.previous(id));
        // A real Collector holds back some series' first point, to subtract it from the next.
        let may_be_held = self.recorder.is_some()
            && self.protocol == Protocol::Datadog
            && ["cumulative-sum", "histogram"].contains(&&*self.items.kind(id))
            && previous.is_none();
        let previous = previous.map(|id| self.items.item(id));
        !may_be_held
            && !translate(provider, &self.items.item(id), previous.as_ref()).records.is_empty()
    }

    /// The requests that the subject makes for `ids`.
    pub async fn as_subject_sends(
        &mut self,
        ids: IdRange,
        content: &str,
    ) -> Result<Vec<Payload>, NotPassed> {
        if self.recorder.is_none() {
            return Ok(self.encode(ids, content));
        }
        let marks =
            ids.clone().filter(|&id| self.is_carried(id)).map(|id| self.items.mark(id)).collect();
        let items = self.items.get(ids).collect();
        let Some(recorder) = &mut self.recorder else { return Ok(Vec::new()) };
        let payloads = recorder.encode(items, marks).await.map_err(NotPassed::Inconclusive)?;
        Ok(describe(payloads, content))
    }

    pub fn encode(&mut self, ids: IdRange, content: &str) -> Vec<Payload> {
        describe(encoder::encode(&mut self.exporter, self.signal, self.items.get(ids)), content)
    }

    /// The first request for `ids`, which is the only one if that is small.
    pub fn payload(&mut self, ids: IdRange, content: &str) -> Result<Payload, NotPassed> {
        let first = self.encode(ids, content).into_iter().next();
        first.ok_or_else(|| NotPassed::Inconclusive("the exporter made no request".into()))
    }

    /// A valid request with one new item.
    pub fn sample(&mut self) -> Result<Payload, NotPassed> {
        let ids = self.items.one();
        self.payload(ids, "one item")
    }

    pub fn disposition(&self, answer: &Answer) -> Disposition {
        answer.disposition(self.options.target.provider, self.protocol, self.signal)
    }

    pub fn close(self) -> SignalRecord {
        let verdict = |ignored: VerdictScope| {
            let bearing =
                self.checks.iter().filter(|it| it.bears_on != ignored && it.level != Level::Should);
            bearing.map(|check| check.outcome.verdict()).max().unwrap_or(Verdict::Pass)
        };
        let was_read_back = self.ledger.is_some_and(|counts| counts.delivered > 0);
        let is_proven = !self.acknowledged.is_empty() && (was_read_back || !self.accepts_anything);
        let least = if is_proven { Verdict::Pass } else { Verdict::Inconclusive };
        let target = &self.options.target;
        let host = target.url(self.signal).ok().and_then(|url| url.host_str().map(String::from));
        SignalRecord {
            host: host.unwrap_or_else(|| shown(&target.endpoint)),
            signal: self.signal,
            works: verdict(VerdictScope::Conforms).max(least),
            conforms: verdict(VerdictScope::Works),
            ledger: self.ledger,
            requests: self.sender.requests,
            bytes: self.sender.bytes,
            checks: self.checks,
        }
    }
}

fn describe(mut payloads: Vec<Payload>, content: &str) -> Vec<Payload> {
    let count = payloads.len();
    for (payload, number) in payloads.iter_mut().zip(1..) {
        let part = if count == 1 { String::new() } else { format!(", part {number} of {count}") };
        payload.content = format!("{content}{part}");
    }
    payloads
}
