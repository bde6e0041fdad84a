//! The probe of one signal: its items, its sender, and the record of its checks.

use byoo_contract::{SecretValue, Signal};
use byoo_ledger::translation::translate;
use byoo_mocks::workloads::Traffic;
use byoo_record::{Counts, Verdict};
use byoo_sidecar::OfflineExporter;
use byoo_subject::Subject;

use crate::items::{IdRange, TestItems};
use crate::options::{Probe, ProbeError};
use crate::payload::Payload;
use crate::protocol::Protocol;
use crate::record::{CheckRecord, Evidence, Level, Outcome, SignalRecord, SizeLimit, VerdictScope};
use crate::recorder::Recorder;
use crate::request::Request;
use crate::rule::{Cause, Failure, Judgement, NotPassed, Rule};
use crate::sender::Sender;
use crate::target::shown;
use crate::{credential, encoder, replay};

/// What a timeout means and what to do about it, whichever check met it.
pub const ON_TIMEOUT: (&str, &str) = (
    "BYOO sends each batch again, so data is duplicated or, after five minutes, lost.",
    "Reply as soon as the data is safe, and end the reply.",
);

pub struct SignalProbe<'a> {
    pub options: &'a Probe,
    pub signal: Signal,
    pub protocol: Protocol,
    pub items: TestItems,
    /// The valid items that the endpoint said it had taken.
    pub acknowledged: Vec<u32>,
    /// Whether the endpoint acknowledged garbage, so that its acknowledgements prove nothing.
    pub accepts_anything: bool,
    pub size_limit: Option<SizeLimit>,
    /// How many times smaller compression made the largest batch.
    pub compression: Option<f64>,
    pub sender: Sender<'a>,
    pub wrong_secret: SecretValue,
    /// It has the wrong secret, so that no payload holds the real one.
    exporter: OfflineExporter,
    recorder: Option<Recorder>,
    storage: Option<(Counts, Evidence)>,
    checks: Vec<CheckRecord>,
    /// The scope of each MUST or tolerated rule that a flag left out.
    left_out: Vec<VerdictScope>,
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
            size_limit: None,
            compression: None,
            storage: None,
            left_out: Vec::new(),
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

    /// How many requests BYOO has in flight at most. Remote write sends one batch at a time, but
    /// both parts of a full one together.
    pub fn concurrency(&self) -> usize {
        self.exporter.concurrency().max(2)
    }

    pub fn is_ordered(&self) -> bool {
        self.exporter.concurrency() == 1
    }

    pub fn note_storage(&mut self, counts: Counts, evidence: Evidence) {
        self.storage = Some((counts, evidence));
    }

    /// Runs `check` unless a flag leaves it out or it cannot be run, and records how it ended.
    pub async fn check(&mut self, rule: &Rule, check: impl AsyncFnOnce(&mut Self) -> Judgement) {
        let only = &self.options.only;
        if only.is_empty() || only.iter().any(|name| rule.is_named(name)) {
            self.check_step(rule, check).await;
        } else {
            self.leave_out(rule, "--only");
        }
    }

    /// The same for a step of the first request, which `--only` does not leave out.
    pub async fn check_step(
        &mut self,
        rule: &Rule,
        check: impl AsyncFnOnce(&mut Self) -> Judgement,
    ) {
        if self.options.skip.iter().any(|name| rule.is_named(name)) {
            self.leave_out(rule, "--skip");
        } else if let Some(why) = &self.sender.blocked {
            self.record(rule, Err(NotPassed::Inconclusive(format!("not run, as {why}"))), true);
        } else {
            let judgement = check(self).await;
            self.record(rule, judgement, false);
        }
    }

    fn leave_out(&mut self, rule: &Rule, flag: &str) {
        // Storage and load are not checked by default either.
        if rule.level != Level::Should
            && !rule.is_named("storage")
            && !rule.is_named("traffic.load")
        {
            self.left_out.push(rule.scope);
        }
        self.record(rule, Err(NotPassed::Skipped(format!("left out by {flag}"))), false);
    }

    fn record(&mut self, rule: &Rule, judgement: Judgement, blocked: bool) {
        let remark = |detail| Failure { detail, ..Failure::default() };
        let (outcome, Failure { detail, cause, kinds }) = match judgement {
            Err(NotPassed::Skipped(why)) => (Outcome::Skipped, remark(why)),
            _ if self.options.dry_run && self.sender.blocked.is_none() => {
                (Outcome::Planned, Failure::default())
            }
            Ok(found) => (Outcome::Pass, remark(found)),
            Err(NotPassed::Fail(failure)) => (Outcome::Fail, failure),
            Err(NotPassed::Inconclusive(why)) => (Outcome::Inconclusive, remark(why)),
        };
        let (consequence, fix) =
            if cause == Cause::Timeout { ON_TIMEOUT } else { (rule.consequence, rule.fix) };
        let is_declined = cause == Cause::Declined && rule.scope == VerdictScope::Both;
        let transcript = std::mem::take(&mut self.sender.transcript);
        let failed = transcript.request.filter(|_| outcome == Outcome::Fail);
        let (saved_request, curl) = failed.and_then(|request| self.save(rule, &request)).unzip();
        self.checks.push(CheckRecord {
            id: rule.id.into(),
            level: rule.level,
            bears_on: if is_declined { VerdictScope::Works } else { rule.scope },
            outcome,
            blocked: Some(blocked),
            rule: rule.text.into(),
            source: rule.source(self.protocol),
            detail: self.sender.redact(&detail),
            kinds,
            known: None,
            saved_request,
            curl,
            consequence: consequence.into(),
            fix: fix.into(),
            exchanges: transcript.exchanges,
        });
    }

    /// The file that a failed request is saved in, and the command that sends it again.
    fn save(&self, rule: &Rule, request: &Request) -> Option<(String, String)> {
        let name = format!("{}-{}.body", self.signal.lowercase(), rule.id);
        let file =
            self.options.keep.as_ref()?.join(format!("byoo-{}", self.items.marker())).join(name);
        let command = replay::save(request, &file)
            .unwrap_or_else(|error| format!("# it could not be saved: {error}"));
        Some((file.to_string_lossy().into(), command))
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
        let mut payloads = recorder.encode(items, marks).await.map_err(NotPassed::Inconclusive)?;
        // The recorded requests carry the stand-in secret.
        for name in self.exporter.credentials().keys() {
            for payload in &mut payloads {
                payload.headers.remove(name);
            }
        }
        Ok(describe(payloads, content))
    }

    pub fn encode(&mut self, ids: IdRange, content: &str) -> Vec<Payload> {
        let (exporter, items) = (&mut self.exporter, self.items.get(ids));
        let payloads = match self.protocol {
            Protocol::Hec => encoder::encode_for_hec(exporter, items),
            Protocol::Azure => encoder::encode_for_azure(exporter, self.signal, items),
            Protocol::OtlpHttp | Protocol::OtlpGrpc | Protocol::RemoteWrite | Protocol::Datadog => {
                encoder::encode(exporter, self.signal, items)
            }
        };
        describe(payloads, content)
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

    /// The record, and a caveat if a reply took longer than BYOO would have waited.
    pub fn close(self) -> (SignalRecord, Option<String>) {
        let verdict = |ignored: VerdictScope| {
            let bearing = self
                .checks
                .iter()
                .filter(|check| check.bears_on != ignored && check.level != Level::Should);
            let unseen = self
                .left_out
                .iter()
                .filter(|&&scope| scope != ignored)
                .map(|_| Verdict::Inconclusive);
            bearing
                .map(|check| check.outcome.verdict())
                .chain(unseen)
                .max()
                .unwrap_or(Verdict::Inconclusive)
        };
        let (ledger, read_back) = self.storage.unzip();
        let was_found = ledger.is_some_and(|counts| counts.lost < counts.acknowledged);
        let is_proven = !self.options.dry_run
            && !self.acknowledged.is_empty()
            && (was_found || !self.accepts_anything);
        let least = if is_proven { Verdict::Pass } else { Verdict::Inconclusive };
        let target = &self.options.target;
        let host = target.url(self.signal).ok().and_then(|url| url.host_str().map(String::from));
        let (allowed, slowest) = (self.exporter.timeout(), self.sender.slowest);
        let caveat = (slowest > allowed).then(|| {
            let signal = self.signal.lowercase();
            format!("BYOO's timeout of {allowed:?} for {signal}: --timeout let a reply take {slowest:.1?}")
        });
        let record = SignalRecord {
            host: host.unwrap_or_else(|| shown(&target.endpoint)),
            signal: self.signal,
            works: verdict(VerdictScope::Conforms).max(least),
            conforms: verdict(VerdictScope::Works),
            evidence: is_proven.then(|| read_back.unwrap_or(Evidence::Accepted)),
            size_limit: self.size_limit,
            ledger,
            requests: self.sender.requests,
            bytes: self.sender.bytes,
            checks: self.checks,
        };
        (record, caveat)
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
