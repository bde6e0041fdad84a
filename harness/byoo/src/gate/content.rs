//! Compares what the two sides' endpoints stored, item by item.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::Arc;

use byoo_contract::Signal;
use byoo_ledger::ItemOutcome;
use byoo_ledger::comparison::{Cause, ItemChange, ItemField, ItemLog, compare, excerpts};
use byoo_record::Verdict;
use byoo_runner::CaseResult;
use byoo_scenario::Case;
use byoo_subject::Secrets;
use roaring::RoaringBitmap;

use super::accept::Accepted;
use super::delivery::{MOST_RUNS, REPEATS};
use super::record::{ContentChange, GateRecord, Part};

/// What one run of a case stored.
struct Stored {
    log: Arc<ItemLog>,
    /// The items that did not arrive as the ledger expects, by signal.
    wrong: [RoaringBitmap; 3],
    /// Those that the subject did not accept, in a case whose steps make that a matter of timing.
    unacknowledged: [RoaringBitmap; 3],
    has_findings: bool,
    secrets: Secrets,
}

impl Stored {
    /// Nothing for a run that ended early.
    fn of(case: &Case, CaseResult { record, history }: &CaseResult) -> Option<Self> {
        let log = history.items.clone().filter(|_| history.interruption.is_none())?;
        let [mut wrong, mut unacknowledged]: [[RoaringBitmap; 3]; 2] = Default::default();
        for group in &history.ledger.groups {
            wrong[group.signal as usize] |= &group.ids;
            if matches!(group.outcome, ItemOutcome::Refused | ItemOutcome::Indeterminate)
                && !case.scenario.steps.is_empty()
            {
                unacknowledged[group.signal as usize] |= &group.ids;
            }
        }
        let has_findings = record.open_findings().next().is_some();
        Some(Self { log, wrong, unacknowledged, has_findings, secrets: history.secrets.clone() })
    }
}

/// A field that varies between the baseline's own runs, in one kind of item.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Mask {
    signal: Signal,
    kind: String,
    field: String,
}

/// The content of one case on both sides.
#[derive(Default)]
pub struct Content {
    runs: usize,
    /// The baseline and the candidate, in each round in which both ran to the end.
    rounds: Vec<[Stored; 2]>,
    /// How they differ in each of those.
    differences: Vec<BTreeMap<Cause, ItemChange>>,
    /// How the baseline differs from itself, for each two of its runs.
    variations: Vec<BTreeSet<Cause>>,
    masks: BTreeSet<Mask>,
    is_same: bool,
    error: Option<io::Error>,
}

fn differences(
    old: &Stored,
    new: &Stored,
    masks: &BTreeSet<Mask>,
) -> io::Result<BTreeMap<Cause, ItemChange>> {
    compare(&old.log, &new.log, |ItemField { signal, id, kind, field }| match field {
        Some(field) => masks.contains(&Mask { signal, kind: kind.into(), field: field.into() }),
        None => [old, new].iter().any(|side| side.unacknowledged[signal as usize].contains(id)),
    })
}

impl Content {
    /// Enters one run on each side.
    pub fn add(&mut self, case: &Case, results: &[CaseResult; 2]) {
        self.runs += 1;
        if let ([Some(old), Some(new)], false) =
            (results.each_ref().map(|run| Stored::of(case, run)), self.is_same)
        {
            self.error = self.compare([old, new]).err();
        }
    }

    fn compare(&mut self, round: [Stored; 2]) -> io::Result<()> {
        for [earlier, _] in &self.rounds {
            let varied = differences(earlier, &round[0], &BTreeSet::new())?;
            for (Cause { signal, field, .. }, change) in &varied {
                let mask = |kind: &String| {
                    Some(Mask { signal: *signal, kind: kind.clone(), field: field.clone()? })
                };
                self.masks.extend(change.kinds.iter().filter_map(mask));
            }
            self.variations.push(varied.into_keys().collect());
        }
        self.rounds.push(round);
        let each = self.rounds.iter().map(|[old, new]| differences(old, new, &self.masks));
        self.differences = each.collect::<io::Result<_>>()?;
        if self.rounds.len() == 1 && self.differences[0].is_empty() {
            self.is_same = true;
            self.rounds.clear();
        }
        Ok(())
    }

    fn times_seen(&self, cause: &Cause) -> usize {
        self.differences.iter().filter(|round| round.contains_key(cause)).count()
    }

    /// Whether no two runs of the baseline stored the same items.
    fn arrival_varies(&self) -> bool {
        let differs = |causes: &BTreeSet<Cause>| causes.iter().any(|cause| cause.field.is_none());
        !self.variations.is_empty() && self.variations.iter().all(differs)
    }

    /// Whether another run could change what is said of the case.
    pub fn is_undecided(&self) -> bool {
        let mut causes = self.differences.iter().flat_map(BTreeMap::keys);
        (1..MOST_RUNS).contains(&self.runs)
            && (self.differences.is_empty()
                || self.arrival_varies()
                || causes.any(|cause| self.times_seen(cause) < REPEATS))
    }
}

/// Enters the changes of every case in `record`, with one entry for each cause.
pub fn judge<'a>(
    cases: impl Iterator<Item = (&'a Case, Content)>,
    accepted: &Accepted,
    record: &mut GateRecord,
) {
    let mut changes = BTreeMap::<_, (ContentChange, u64)>::new();
    let mut doubts = BTreeMap::<_, Vec<_>>::new();
    for (case, content) in cases {
        let mut doubt = |why: String| doubts.entry(why).or_default().push(&case.name);
        match &content.error {
            Some(error) => doubt(format!("the stored items could not be compared: {error}")),
            None if content.differences.is_empty() => {
                doubt("no run ended on both sides, so the stored items were not compared".into());
            }
            None if content.arrival_varies() => {
                doubt("which items arrive varies between the baseline's own runs".into());
            }
            None => {}
        }
        record.not_checked.extend(content.masks.iter().map(|Mask { signal, kind, field }| {
            format!(
                "{field} of {} ({kind}) in {}, which varies between the baseline's own runs",
                signal.lowercase(),
                case.name
            )
        }));
        let mut seen = BTreeSet::new();
        for (round @ [old, new], found) in content.rounds.iter().zip(&content.differences) {
            for (cause, change) in found.iter().filter(|(cause, _)| seen.insert(*cause)) {
                let baseline_varied = content
                    .variations
                    .iter()
                    .flatten()
                    .any(|other| (other.signal, &other.field) == (cause.signal, &cause.field));
                if cause.field.is_none() && content.arrival_varies() {
                    continue;
                }
                if content.times_seen(cause) < REPEATS {
                    // A run with findings is judged by those.
                    if !baseline_varied && !new.has_findings {
                        doubt(format!("one run of the candidate stored something else ({cause})"));
                    }
                    continue;
                }
                let signal = cause.signal as usize;
                let is_fix = case.is_built_in
                    && change.ids.is_subset(&old.wrong[signal])
                    && change.ids.is_disjoint(&new.wrong[signal]);
                let first = || (first_example(cause, change, is_fix, round), 0);
                let (entry, digest) = changes.entry((is_fix, cause.clone())).or_insert_with(first);
                entry.items += change.ids.len();
                entry.cases.push(case.name.clone());
                entry.endpoints.extend(change.endpoints.iter().cloned());
                *digest = digest.wrapping_add(change.digest);
            }
        }
    }
    for (why, cases) in doubts {
        record.could_not_check(
            Part::Delivery,
            format!("{why}, in {}", byoo_record::report::document::first_of(cases, 1)),
        );
    }
    record.content.extend(changes.into_values().map(|(mut change, digest)| {
        change.digest = format!("{digest:016x}");
        change.accepted = accepted.of_content(&change).cloned();
        change.verdict =
            if change.is_fix || change.accepted.is_some() { Verdict::Pass } else { Verdict::Fail };
        change
    }));
    record.content.sort_by_key(|change| (change.verdict != Verdict::Fail, change.cause.kind));
}

fn first_example(
    cause: &Cause,
    change: &ItemChange,
    is_fix: bool,
    sides: &[Stored; 2],
) -> ContentChange {
    let redact =
        |text: &String| sides.iter().fold(text.clone(), |text, side| side.secrets.redact(&text));
    let [before, after] =
        excerpts([&change.before, &change.after].map(|text| text.as_ref().map(redact)));
    ContentChange {
        cause: cause.clone(),
        verdict: Verdict::Fail,
        is_fix,
        accepted: None,
        items: 0,
        cases: Vec::new(),
        endpoints: BTreeSet::new(),
        ids: byoo_ledger::ranges(&change.ids),
        before,
        after,
        digest: String::new(),
    }
}
