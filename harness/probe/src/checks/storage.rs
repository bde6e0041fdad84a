//! Reads back what was acknowledged, and compares it with what was sent.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use byoo_ledger::translation::Difference;
use byoo_mocks::workloads::Traffic;
use byoo_record::Counts;

use crate::protocol::Protocol;
use crate::readback::{Reading, Source};
use crate::record::Evidence;
use crate::record::Level::{Must, Should};
use crate::record::VerdictScope::{Both, Works};
use crate::rule::{Cause, Failure, Judgement, NotPassed, Rule, unclear};
use crate::signal_probe::SignalProbe;

/// The pause between two readings starts at the first of these, and doubles up to the second.
const PAUSES: (Duration, Duration) = (Duration::from_millis(250), Duration::from_secs(2));
const LONGEST_READING: Duration = Duration::from_secs(30);

const DELIVERED: Rule = Rule {
    id: "storage.delivered",
    level: Must,
    text: "Every acknowledged item can be read back",
    scope: Both,
    consequence: "Data is lost while BYOO reports success.",
    fix: "Store what is acknowledged, or reject it in the reply. If indexing is slow, raise --wait.",
};
const UNCHANGED: Rule = Rule {
    id: "storage.unchanged",
    level: Must,
    text: "What is read back is what was sent",
    scope: Works,
    consequence: "The tenant sees wrong or incomplete data.",
    fix: "Store values, times and attributes as they come.",
};
const ONCE: Rule = Rule {
    id: "storage.once",
    level: Should,
    text: "Each item is stored once",
    scope: Works,
    consequence: "The tenant sees duplicates, and counts are too high.",
    fix: "Do not store a request again, such as when a proxy retries it.",
};

pub const RULES: &[&Rule] = &[&DELIVERED, &UNCHANGED, &ONCE];

/// The ids of the acknowledged items that met each bad fate, at one reading.
#[derive(Default)]
struct Tally {
    expected: usize,
    lost: Vec<u32>,
    altered: Vec<u32>,
    duplicated: Vec<u32>,
    example: Option<Difference>,
    not_compared: Option<String>,
    /// Whether items were still turning up when the wait ended.
    is_rising: bool,
}

type Judge = fn(&SignalProbe<'_>, &Tally) -> Judgement;

pub async fn run(probe: &mut SignalProbe<'_>) {
    // A reading is no request to the endpoint, so it is made even if that gets no more.
    probe.sender.blocked.take_if(|_| !probe.acknowledged.is_empty());
    let mut reading = None;
    for (rule, judge) in [(&DELIVERED, delivered as Judge), (&UNCHANGED, unchanged), (&ONCE, once)]
    {
        let check = async |probe: &mut SignalProbe<'_>| {
            let tally = match &reading {
                Some(tally) => tally,
                None => reading.insert(read_back(probe).await),
            };
            judge(probe, tally.as_ref().map_err(Clone::clone)?)
        };
        probe.check(rule, check).await;
    }
}

fn delivered(probe: &SignalProbe<'_>, tally: &Tally) -> Judgement {
    if tally.is_rising {
        let (found, all) = (tally.expected - tally.lost.len(), tally.expected);
        return Err(unclear(format!(
            "{found} of {all} items were found, and more were still turning up: raise --wait"
        )));
    }
    let Some(mut failure) = failure(probe, tally, &tally.lost, "lost") else {
        return Ok(String::new());
    };
    // Remote write 1.0 has no native histograms, so a receiver may skip them as an unknown field.
    if probe.protocol == Protocol::RemoteWrite && failure.kinds.keys().eq(["exponential-histogram"])
    {
        failure.cause = Cause::Declined;
    }
    Err(NotPassed::Fail(failure))
}

fn unchanged(probe: &SignalProbe<'_>, tally: &Tally) -> Judgement {
    if let Some(mut failure) = failure(probe, tally, &tally.altered, "altered") {
        if let Some(Difference { field, expected, actual }) = &tally.example {
            let [field, expected, actual] =
                [field, expected, actual].map(|text| clip(&probe.sender.quote(text), text.len()));
            failure.detail = format!(
                "{}; {field} was sent as {expected}, and read back as {actual}",
                failure.detail
            );
        }
        return Err(if tally.is_rising {
            unclear(failure.detail)
        } else {
            NotPassed::Fail(failure)
        });
    }
    match &tally.not_compared {
        _ if tally.lost.len() == tally.expected => {
            Err(NotPassed::Skipped("no item was found".into()))
        }
        Some(what) => Err(NotPassed::Skipped(format!("the read-back does not show {what}"))),
        None => Ok(String::new()),
    }
}

fn once(probe: &SignalProbe<'_>, tally: &Tally) -> Judgement {
    match failure(probe, tally, &tally.duplicated, "duplicated") {
        Some(found) if probe.sender.has_resent => {
            Err(unclear(format!("{}, but some requests were sent twice", found.detail)))
        }
        Some(found) => Err(NotPassed::Fail(found)),
        None => Ok(String::new()),
    }
}

/// A value that was `bytes` long, short enough for two to be compared in a line.
fn clip(text: &str, bytes: usize) -> String {
    const LONGEST: usize = 80;
    if text.len() <= LONGEST {
        text.into()
    } else {
        format!("{}… ({bytes} bytes)", &text[..text.floor_char_boundary(LONGEST)])
    }
}

fn failure(probe: &SignalProbe<'_>, tally: &Tally, ids: &[u32], fate: &str) -> Option<Failure> {
    let mut kinds = BTreeMap::new();
    for &id in ids {
        *kinds.entry(probe.items.kind(id).into_owned()).or_default() += 1;
    }
    let listed: Vec<_> = kinds.iter().map(|(kind, count)| format!("{count} {kind}")).collect();
    let detail =
        format!("{} of {} items were {fate} ({})", ids.len(), tally.expected, listed.join(", "));
    (!ids.is_empty()).then_some(Failure { detail, kinds, cause: Cause::Rule })
}

/// Reads until nothing is missing, or the wait is over.
async fn read_back(probe: &mut SignalProbe<'_>) -> Result<Tally, NotPassed> {
    let options = probe.options;
    let source = options.readback.source(probe.signal);
    let source = source
        .ok_or_else(|| NotPassed::Skipped("it needs --query-url or --readback-cmd".into()))?;
    if options.dry_run {
        probe.sender.transcript.exchanges.push(source.plan(probe.items.marker()));
        return Ok(Tally { expected: 1, ..Tally::default() });
    }
    let is_expected =
        |&id: &u32| probe.is_carried(id) && is_readable(source, &probe.items.kind(id));
    let expected: Vec<_> = probe.acknowledged.iter().copied().filter(is_expected).collect();
    let (wait, limit) = (options.readback.wait, options.timeout.unwrap_or(LONGEST_READING));
    let (deadline, mut pause) = (Instant::now() + wait, PAUSES.0);
    // The last count of items that were lost or altered, and when that fell.
    let (mut amiss, mut last_rise) = (None, None);
    loop {
        // The first reading is never the last, or a store that is still indexing could not show it.
        let is_last = wait.is_zero() || (Instant::now() >= deadline && pause > PAUSES.0);
        let (mut exchange, reading) =
            source.read(&options.target, &options.proxies, limit, &probe.items).await;
        exchange.reply = exchange.reply.map(|reply| probe.sender.quote(&reply));
        probe.sender.transcript.exchanges = vec![exchange];
        if let Some(mut tally) = reading.map(|reading| Tally::of(&expected, reading)) {
            let now = (tally.lost.len(), tally.altered.len());
            let before = amiss.replace(now);
            if before.is_some_and(|before| now < before) {
                last_rise = Some(Instant::now());
            }
            // One point's series can turn up apart, so a difference has to be seen twice.
            if is_last || (now.0 == 0 && (now.1 == 0 || before == Some(now))) {
                tally.is_rising = now.0 > 0 && last_rise.is_some_and(|at| at.elapsed() <= wait / 3);
                probe.note_storage(tally.counts(), tally.evidence());
                return Ok(tally);
            }
        } else if is_last {
            return Err(unclear("storage could not be read"));
        }
        tokio::time::sleep_until((Instant::now() + pause).min(deadline).into()).await;
        pause = (pause * 2).min(PAUSES.1);
    }
}

/// No store lists a stale marker, and a query API need not show NaN.
fn is_readable(source: Source<'_>, kind: &str) -> bool {
    kind != "stale-marker" && (kind != "nan-gauge" || matches!(source, Source::Command(_)))
}

impl Tally {
    fn of(expected: &[u32], Reading { found, not_compared }: Reading) -> Self {
        let mut copies: HashMap<_, Vec<_>> = HashMap::new();
        for (id, difference) in found {
            copies.entry(id).or_default().push(difference);
        }
        let mut tally = Self { expected: expected.len(), not_compared, ..Self::default() };
        for &id in expected {
            let copies = copies.remove(&id).unwrap_or_default();
            match copies.len() {
                0 => tally.lost.push(id),
                1 => {}
                _ => tally.duplicated.push(id),
            }
            if let Some(difference) = copies.into_iter().flatten().next() {
                tally.altered.push(id);
                tally.example.get_or_insert(difference);
            }
        }
        tally
    }

    fn counts(&self) -> Counts {
        let [lost, altered, duplicated] =
            [&self.lost, &self.altered, &self.duplicated].map(|ids| ids.len() as u64);
        let all = self.expected as u64;
        let delivered = all - lost - altered;
        Counts {
            attempted: all,
            acknowledged: all,
            delivered,
            lost,
            altered,
            duplicated,
            ..Counts::default()
        }
    }

    fn evidence(&self) -> Evidence {
        if !self.lost.is_empty() || self.expected == 0 {
            Evidence::Accepted
        } else if self.altered.is_empty() && self.not_compared.is_none() {
            Evidence::FoundUnchanged
        } else {
            Evidence::Found
        }
    }
}
