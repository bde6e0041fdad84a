//! One signal's way to the endpoint: its items, its connection, and the record of its checks.

mod sending;

use std::time::Instant;

use byoo_contract::{SecretValue, Signal};
use byoo_ledger::translation::translate;
use byoo_mocks::workloads::Traffic;
use byoo_record::{Counts, Verdict};
use byoo_subject::{Secrets, Subject};

use super::answer::{Answer, Fate};
use super::client::Client;
use super::encoder::Encoder;
use super::parcel::Parcel;
use super::record::{CheckRecord, Exchange, LaneRecord, Level, Outcome, Stake};
use super::recorder::Recorder;
use super::rule::{Judgement, Rule, Shortfall};
use super::stock::{Lot, Stock};
use super::target::{Protocol, hide_in, shown};
use super::{Probe, ProbeError, credential};

/// The most of a reply that a record holds.
const LONGEST_QUOTE: usize = 300;

pub struct Lane<'a> {
    pub probe: &'a Probe,
    pub signal: Signal,
    pub protocol: Protocol,
    pub stock: Stock,
    /// The valid items that the endpoint said it had taken.
    pub acknowledged: Vec<u32>,
    /// Whether the endpoint acknowledged garbage, so that its acknowledgements prove nothing.
    pub accepts_anything: bool,
    pub ledger: Option<Counts>,
    /// Why no more requests are sent.
    pub blocked: Option<String>,
    /// The evidence for the check at hand.
    pub exchanges: Vec<Exchange>,
    /// The authority that the endpoint's certificate is checked against, if not the system's.
    roots: Option<&'a str>,
    client: Option<Client>,
    impostor: SecretValue,
    encoder: Encoder,
    recorder: Option<Recorder>,
    secrets: Secrets,
    next_request: Instant,
    requests: u64,
    bytes: u64,
    checks: Vec<CheckRecord>,
}

impl<'a> Lane<'a> {
    pub async fn open(probe: &'a Probe, signal: Signal, marker: &str) -> Result<Self, ProbeError> {
        let target = &probe.target;
        let mut secrets = Secrets::default();
        secrets.add(&target.secret);
        target.url(signal).iter().for_each(|url| hide_in(url, &mut secrets));
        probe.readback.hide_in(&mut secrets);
        let subject = &probe.subject;
        let recorder = if *subject == Subject::Embedded {
            None
        } else {
            let started = Recorder::start(subject, target, signal).await;
            Some(
                started
                    .map_err(|why| ProbeError::local(format!("cannot record {subject}: {why}")))?,
            )
        };
        let mut lane = Self {
            probe,
            signal,
            protocol: target.protocol(),
            stock: Stock::new(signal, marker).map_err(ProbeError::local)?,
            acknowledged: Vec::new(),
            accepts_anything: false,
            ledger: None,
            blocked: None,
            exchanges: Vec::new(),
            roots: None,
            client: None,
            impostor: credential::impostor(&target.secret).map_err(ProbeError::local)?,
            encoder: Encoder::new(target, signal)?,
            recorder,
            secrets,
            next_request: Instant::now(),
            requests: 0,
            bytes: 0,
            checks: Vec::new(),
        };
        // Each authority is tried now, so that a bad file is bad input and not a finding.
        for roots in [lane.spare_authority(), target.secret.field("caFile")].into_iter().flatten() {
            lane.trust(Some(roots))?;
        }
        lane.trust(target.secret.field("caFile").filter(|_| target.secret_can_hold_ca(signal)))?;
        Ok(lane)
    }

    /// An authority that was given, but that BYOO would not have.
    pub fn spare_authority(&self) -> Option<&'a str> {
        let target = &self.probe.target;
        let unused =
            target.secret.field("caFile").filter(|_| !target.secret_can_hold_ca(self.signal));
        target.ca_pem.as_deref().or(unused)
    }

    /// Runs `check` unless it is skipped or cannot be run, and records how it ended.
    pub async fn check(&mut self, rule: &Rule, check: impl AsyncFnOnce(&mut Self) -> Judgement) {
        let judgement = if self.probe.skip.iter().any(|name| rule.is_named(name)) {
            Err(Shortfall::Skipped("--skip".into()))
        } else if let Some(why) = &self.blocked {
            Err(Shortfall::Inconclusive(format!("{}{why}", CheckRecord::BLOCKED)))
        } else {
            check(self).await
        };
        let has_plan = self.probe.dry_run && self.blocked.is_none();
        let (outcome, detail) = match judgement {
            Err(Shortfall::Skipped(why)) => (Outcome::Skipped, why),
            _ if has_plan => (Outcome::Planned, String::new()),
            Ok(remark) => (Outcome::Pass, remark),
            Err(Shortfall::Fail(why)) => (Outcome::Fail, why),
            Err(Shortfall::Inconclusive(why)) => (Outcome::Inconclusive, why),
        };
        let record = CheckRecord {
            id: rule.id.into(),
            level: rule.level,
            bears_on: rule.stake,
            outcome,
            rule: rule.text.into(),
            source: rule.source(self.protocol),
            detail,
            consequence: rule.consequence.into(),
            fix: rule.fix.into(),
            exchanges: std::mem::take(&mut self.exchanges),
        };
        self.checks.push(record);
    }

    /// Whether the format can carry item `id`, so that it is in the requests for its lot.
    pub fn is_carried(&self, id: u32) -> bool {
        let (provider, previous) = (self.probe.target.provider, self.stock.previous(id));
        // A real Collector holds back some series' first point, to subtract it from the next.
        let may_be_held = self.recorder.is_some()
            && self.protocol == Protocol::Datadog
            && ["cumulative-sum", "histogram"].contains(&&*self.stock.kind(id))
            && previous.is_none();
        let previous = previous.map(|id| self.stock.item(id));
        !may_be_held
            && !translate(provider, &self.stock.item(id), previous.as_ref()).records.is_empty()
    }

    /// The requests that the subject makes for `lot`.
    pub async fn as_subject_sends(
        &mut self,
        lot: Lot,
        content: &str,
    ) -> Result<Vec<Parcel>, Shortfall> {
        if self.recorder.is_none() {
            return Ok(self.encode(lot, content));
        }
        let marks =
            lot.clone().filter(|&id| self.is_carried(id)).map(|id| self.stock.mark(id)).collect();
        let items = self.stock.items(lot).collect();
        let Some(recorder) = &mut self.recorder else { return Ok(Vec::new()) };
        let parcels = recorder.encode(items, marks).await.map_err(Shortfall::Inconclusive)?;
        Ok(describe(parcels, content))
    }

    pub fn encode(&mut self, lot: Lot, content: &str) -> Vec<Parcel> {
        describe(self.encoder.encode(self.stock.items(lot)), content)
    }

    /// The first request for `lot`, which is the only one if that is small.
    pub fn parcel(&mut self, lot: Lot, content: &str) -> Result<Parcel, Shortfall> {
        let first = self.encode(lot, content).into_iter().next();
        first.ok_or_else(|| Shortfall::Inconclusive("the exporter made no request".into()))
    }

    /// A valid request with one new item.
    pub fn sample(&mut self) -> Result<Parcel, Shortfall> {
        let lot = self.stock.one();
        self.parcel(lot, "one item")
    }

    pub fn fate(&self, answer: &Answer) -> Fate {
        answer.fate(self.probe.target.provider, self.protocol, self.signal)
    }

    /// Outside text as a record may hold it: short, and with no credential.
    pub fn quote(&self, text: &str) -> String {
        let mut text = self.secrets.redact(text);
        if text.len() > LONGEST_QUOTE {
            text.truncate(text.floor_char_boundary(LONGEST_QUOTE));
            text.push('…');
        }
        text
    }

    pub fn close(self) -> LaneRecord {
        let verdict = |ignored: Stake| {
            let bearing =
                self.checks.iter().filter(|it| it.bears_on != ignored && it.level != Level::Should);
            bearing.map(|check| check.outcome.verdict()).max().unwrap_or(Verdict::Pass)
        };
        let was_read_back = self.ledger.is_some_and(|counts| counts.delivered > 0);
        let is_proven = !self.acknowledged.is_empty() && (was_read_back || !self.accepts_anything);
        let least = if is_proven { Verdict::Pass } else { Verdict::Inconclusive };
        let target = &self.probe.target;
        let host = target.url(self.signal).ok().and_then(|url| url.host_str().map(String::from));
        LaneRecord {
            host: host.unwrap_or_else(|| shown(&target.endpoint)),
            signal: self.signal,
            works: verdict(Stake::Conforms).max(least),
            conforms: verdict(Stake::Works),
            ledger: self.ledger,
            requests: self.requests,
            bytes: self.bytes,
            checks: self.checks,
        }
    }
}

fn describe(mut parcels: Vec<Parcel>, content: &str) -> Vec<Parcel> {
    let count = parcels.len();
    for (parcel, number) in parcels.iter_mut().zip(1..) {
        parcel.content = if count == 1 {
            content.into()
        } else {
            format!("{content}, part {number} of {count}")
        };
    }
    parcels
}
