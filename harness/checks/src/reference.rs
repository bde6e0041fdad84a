//! A config's healthy runs, which say what it is meant to do to items. Any other run of the same
//! items is held to that.

use std::collections::{BTreeMap, BTreeSet};

use byoo_contract::Signal;
use byoo_ledger::comparison::{Affected, Cause, ChangeKind, Effects, StreamEffects};
use byoo_ledger::{Group, ItemOutcome, LedgerSummary, clip, name_samples};
use roaring::RoaringBitmap as Ids;

type Stream = (String, Signal);

/// What a config does to items while nothing goes wrong.
#[derive(Debug, Default)]
pub struct Reference {
    /// The effects of a healthy run, without the values that vary.
    pub effects: Effects,
    /// The kinds of item in which a field's value varies from one healthy run to the next.
    pub masks: BTreeMap<Cause, BTreeSet<String>>,
    /// Where it varies which items are affected, and how.
    pub unsteady: BTreeMap<Stream, Cause>,
    /// The effects of a run without each processor.
    without: BTreeMap<String, Effects>,
}

impl Reference {
    /// From two healthy runs, and one `without` each processor.
    pub fn new([first, second]: [Effects; 2], without: BTreeMap<String, Effects>) -> Self {
        let (mut reference, none) = (Self::default(), Affected::default());
        for (stream, one) in &first {
            let Some(other) = second.get(stream) else { continue };
            for cause in one.causes.keys().chain(other.causes.keys()) {
                let [a, b] = [one, other].map(|run| run.causes.get(cause).unwrap_or(&none));
                if a.ids() != b.ids() {
                    reference.unsteady.entry(stream.clone()).or_insert_with(|| cause.clone());
                } else if !a.unlike(b).is_empty() {
                    let kinds = a.unlike(b).into_iter().map(|id| one.kind(cause, id));
                    reference.masks.entry(cause.clone()).or_default().extend(kinds);
                }
            }
        }
        let without =
            without.into_iter().map(|(id, effects)| (id, reference.masked(effects))).collect();
        Self { effects: reference.masked(first), without, ..reference }
    }

    fn masked(&self, mut effects: Effects) -> Effects {
        for stream in effects.values_mut() {
            let mut causes = std::mem::take(&mut stream.causes);
            for (cause, affected) in &mut causes {
                if let Some(kinds) = self.masks.get(cause) {
                    affected.mask(|id| kinds.contains(&stream.kind(cause, id)));
                }
            }
            stream.causes = causes;
        }
        effects
    }

    /// The processors without which some item of `cause` is not affected in that way.
    pub fn processors_behind(&self, stream: &Stream, cause: &Cause) -> BTreeSet<&str> {
        let Some(affected) = self.effects.get(stream).and_then(|run| run.causes.get(cause)) else {
            return BTreeSet::new();
        };
        let is_undone = |run: &StreamEffects| {
            let ids = affected.ids_beyond(run.causes.get(cause).unwrap_or(&Affected::default()));
            if cause.kind == ChangeKind::Derived {
                !ids.is_empty()
            } else {
                !ids.is_disjoint(&run.arrived)
            }
        };
        let undoing = self.without.iter().filter(|(_, run)| run.get(stream).is_some_and(is_undone));
        undoing.map(|(id, _)| id.as_str()).collect()
    }

    /// Whether a run without the processor `id` stored anything else of `signal`, if there was one.
    pub fn depends_on(&self, id: &str, signal: Signal) -> Option<bool> {
        let values = |effects: &Effects| -> Vec<_> {
            let streams = effects.iter().filter(|(stream, _)| stream.1 == signal);
            let causes = streams
                .flat_map(|(stream, run)| run.causes.iter().map(move |cause| (stream, cause)));
            causes
                .map(|(stream, (cause, affected))| {
                    (stream.clone(), cause.clone(), affected.digest())
                })
                .collect()
        };
        Some(values(self.without.get(id)?) != values(&self.effects))
    }

    /// Whether a processor is why the endpoint stores nothing of a signal.
    pub fn is_emptied_by_processor(&self, stream: &Stream) -> bool {
        self.without.values().any(|run| run.get(stream).is_some_and(|run| !run.is_empty()))
    }

    /// Takes out of `summary` what the config is meant to do, and adds each way in which the
    /// `effects` of its run differ from that. `may_be_empty` says where storing nothing is no loss.
    pub fn reconcile(
        &self,
        summary: &mut LedgerSummary,
        effects: &Effects,
        may_be_empty: impl Fn(&Stream) -> bool,
    ) {
        for (stream, run) in &self.masked(effects.clone()) {
            let Some(healthy) = self.effects.get(stream) else { continue };
            if healthy.is_empty() && !may_be_empty(stream) {
                continue;
            }
            let is_unsteady = self.unsteady.contains_key(stream);
            let meant = |kind, field: Option<&str>| {
                let cause = Cause { signal: stream.1, kind, field: field.map(Into::into) };
                if is_unsteady { run } else { healthy }.ids_of(&cause)
            };
            let dropped =
                summary.excuse(stream, ItemOutcome::Lost, &meant(ChangeKind::Missing, None));
            let partial = partial_as_meant(if is_unsteady { run } else { healthy }, run, stream.1);
            // Such an item stays deferred, since its other records never come.
            summary.excuse(stream, ItemOutcome::Lost, &partial);
            summary.excuse(stream, ItemOutcome::Duplicated, &meant(ChangeKind::Extra, None));
            summary.excuse(stream, ItemOutcome::Altered, &(&run.altered | &partial));
            // The format has no room for such an item as it was sent, yet it was stored.
            summary.excuse(stream, ItemOutcome::Altered, &run.ids_of(&presence(stream.1)));
            let differing =
                if is_unsteady { Vec::new() } else { differences(stream, healthy, run) };
            let altered = differing.iter().filter(|group| group.outcome == ItemOutcome::Altered);
            let altered = altered.fold(Ids::new(), |all, group| all | &group.ids);
            let derived = run.causes.iter().filter(|(cause, _)| cause.kind == ChangeKind::Derived);
            let stored = (&run.altered | &partial).len()
                + derived.map(|(_, series)| series.ids().len()).sum::<u64>();
            let of_stream = |group: &&mut Group| {
                (group.endpoint.as_ref(), group.signal) == (Some(&stream.0), stream.1)
            };
            for group in
                summary.groups.iter_mut().filter(of_stream).filter(|group| group.example.is_none())
            {
                group.example =
                    run.traffic.as_deref().and_then(|traffic| name_samples(traffic, &group.ids));
            }
            for counts in [&mut summary.counts, summary.by_signal.entry(stream.1).or_default()] {
                counts.dropped += dropped;
                counts.delivered = (counts.delivered + stored).saturating_sub(altered.len());
            }
            for group in differing {
                summary.add(group);
            }
        }
    }

    /// The derived series of the healthy run that a run with these `effects` lacks.
    pub fn lost_series(&self, effects: &Effects) -> Vec<Group> {
        let mut groups = Vec::new();
        for (stream, healthy) in
            self.effects.iter().filter(|(stream, _)| !self.unsteady.contains_key(stream))
        {
            let Some(run) = effects.get(stream) else { continue };
            for cause in healthy.causes.keys().filter(|cause| cause.kind == ChangeKind::Derived) {
                groups.push(Group {
                    count: (healthy.ids_of(cause) - run.ids_of(cause)).len(),
                    last_hop: format!("`{}` got them in a healthy run ({cause})", stream.0),
                    ..Group::new(ItemOutcome::Lost, stream.1, "derived")
                });
            }
        }
        groups
    }
}

/// The items of which both runs stored only some records, and as many.
fn partial_as_meant(healthy: &StreamEffects, run: &StreamEffects, signal: Signal) -> Ids {
    let cause = Cause { signal, kind: ChangeKind::Missing, field: Some("some records".into()) };
    let both = healthy.causes.get(&cause).zip(run.causes.get(&cause));
    both.map(|(meant, found)| found.ids() - meant.unlike(found)).unwrap_or_default()
}

fn presence(signal: Signal) -> Cause {
    Cause { signal, kind: ChangeKind::Added, field: Some("presence".into()) }
}

/// What `run` stored, and `healthy` did not or stored otherwise.
fn differences(stream: &Stream, healthy: &StreamEffects, run: &StreamEffects) -> Vec<Group> {
    let (none, mut groups) = (Affected::default(), Vec::new());
    let causes: BTreeSet<_> = healthy.causes.keys().chain(run.causes.keys()).collect();
    for cause in causes {
        let [meant, found] = [healthy, run].map(|side| side.causes.get(cause).unwrap_or(&none));
        let (outcome, ids) = match cause.kind {
            ChangeKind::Missing if cause.field.is_none() => {
                (ItemOutcome::Unexpected, meant.ids() & &run.arrived)
            }
            ChangeKind::Missing | ChangeKind::Extra => continue,
            ChangeKind::Derived => (ItemOutcome::Unexpected, found.ids() - meant.ids()),
            ChangeKind::Changed | ChangeKind::Added | ChangeKind::Removed => {
                (ItemOutcome::Altered, meant.unlike(found) & &run.arrived & &healthy.arrived)
            }
        };
        let Some(first) = ids.min() else { continue };
        let stored = |side: &Affected| {
            Some(clip(side.example(first)?.after.as_deref().unwrap_or("nothing")))
        };
        let values = [("in a healthy run", stored(meant)), ("now", stored(found))];
        let values =
            values.into_iter().filter_map(|(when, value)| Some(format!(", {} {when}", value?)));
        groups.push(Group {
            field: cause.field.clone(),
            example: Some(run.label(cause, first) + &values.collect::<String>()),
            ..Group::new(outcome, stream.1, &run.kind(cause, first)).holding(
                ids,
                &format!("`{}` stored something else than in a healthy run ({cause})", stream.0),
            )
        });
    }
    groups
}

#[cfg(test)]
mod tests {
    use byoo_ledger::comparison::Example;

    use super::*;

    fn stream() -> Stream {
        ("a".into(), Signal::Logs)
    }

    /// A run of items 0 to 3, which lacks `missing` and has these new `bodies`.
    fn run(missing: &[u32], bodies: &[(u32, &str)]) -> Effects {
        let cause = |kind, field: Option<&str>| Cause {
            signal: Signal::Logs,
            kind,
            field: field.map(Into::into),
        };
        let mut run = StreamEffects { sent: 4, is_complete: true, ..StreamEffects::default() };
        run.arrived = (0..4).filter(|id| !missing.contains(id)).collect();
        for &id in missing {
            run.causes.entry(cause(ChangeKind::Missing, None)).or_default().add(
                id,
                true,
                Example::default(),
            );
        }
        for &(id, body) in bodies {
            let example = Example { before: Some("secret".into()), after: Some(body.into()) };
            run.causes
                .entry(cause(ChangeKind::Changed, Some("body")))
                .or_default()
                .add(id, true, example);
            run.altered.insert(id);
        }
        [(stream(), run)].into()
    }

    /// What is left of a run's losses and alterations once it is held to `reference`.
    fn left(reference: &Reference, missing: &[u32], bodies: &[(u32, &str)]) -> Vec<String> {
        let mut summary = LedgerSummary::default();
        let altered = bodies.iter().map(|(id, _)| *id).collect();
        for (outcome, ids) in
            [(ItemOutcome::Lost, missing.iter().collect()), (ItemOutcome::Altered, altered)]
        {
            let group = Group::new(outcome, Signal::Logs, "log").holding(ids, "");
            summary.add(Group { endpoint: Some("a".into()), ..group });
        }
        reference.reconcile(&mut summary, &run(missing, bodies), |_| false);
        let told = |group: &Group| format!("{} {}", group.outcome, byoo_ledger::ranges(&group.ids));
        summary.groups.iter().map(told).collect()
    }

    #[test]
    fn only_what_the_healthy_runs_did_is_excused() {
        let healthy = || run(&[1], &[(2, "***")]);
        let reference = Reference::new([healthy(), healthy()], BTreeMap::new());
        assert!(left(&reference, &[1], &[(2, "***")]).is_empty());
        assert_eq!(left(&reference, &[1, 3], &[(2, "***")]), ["lost 3"]);
        assert_eq!(left(&reference, &[], &[(2, "***")]), ["unexpected 1"]);
        assert_eq!(left(&reference, &[1], &[]), ["altered 2"]);
        assert_eq!(left(&reference, &[1], &[(2, "s**")]), ["altered 2"]);
        assert_eq!(left(&reference, &[1], &[(0, "***"), (2, "***")]), ["altered 0"]);
    }

    #[test]
    fn a_value_that_varies_is_masked_but_not_whether_it_changed_or_arrived() {
        let reference =
            Reference::new([run(&[], &[(2, "x")]), run(&[], &[(2, "y")])], BTreeMap::new());
        assert!(left(&reference, &[], &[(2, "z")]).is_empty() && reference.unsteady.is_empty());
        assert_eq!(left(&reference, &[], &[]), ["altered 2"]);
        let unsteady = Reference::new([run(&[1], &[]), run(&[2], &[])], BTreeMap::new()).unsteady;
        assert!(unsteady.contains_key(&stream()));
    }

    #[test]
    fn a_change_is_laid_to_the_processor_without_which_it_is_gone() {
        let healthy = || run(&[1], &[(2, "***")]);
        let without = [
            ("filter", run(&[], &[(1, "***"), (2, "***")])),
            ("redaction", run(&[1], &[])),
            ("idle", healthy()),
        ];
        let reference = Reference::new(
            [healthy(), healthy()],
            without.map(|(id, run)| (id.into(), run)).into(),
        );
        let causes = reference.effects[&stream()].causes.keys();
        let behind: Vec<_> =
            causes.flat_map(|cause| reference.processors_behind(&stream(), cause)).collect();
        assert_eq!(behind, ["filter", "redaction"]);
        assert_eq!(reference.depends_on("idle", Signal::Logs), Some(false));
    }
}
