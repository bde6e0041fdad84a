//! The `delivered` check.

use std::collections::BTreeMap;

use byoo_ledger::{Group, ItemOutcome, LedgerSummary};
use byoo_record::{Counts, Finding, Outcome};
use byoo_scenario::check::{Bound, Delivered};

fn bound(check: &Delivered, outcome: ItemOutcome) -> Bound {
    match outcome {
        ItemOutcome::Refused => check.refused,
        ItemOutcome::Indeterminate => check.indeterminate,
        ItemOutcome::Lost => check.lost,
        ItemOutcome::Duplicated => check.duplicated,
        ItemOutcome::Altered => check.altered,
        ItemOutcome::Rejected => check.rejected,
        ItemOutcome::Unexpected => check.unexpected,
    }
}

/// `late` is the items that were stored after their deadline. They count as lost, not delivered.
pub fn judge(check: &Delivered, summary: &LedgerSummary, late: &[Group]) -> Vec<Finding> {
    let (counts, mut findings) = (counts(summary, late), Vec::new());
    for &outcome in ItemOutcome::ALL {
        let late = if outcome == ItemOutcome::Lost { late } else { &[] };
        let (count, bound) = (outcome.count(counts) + total(late), bound(check, outcome));
        if count > bound.max() {
            let groups = summary.groups.iter().filter(|group| group.outcome == outcome);
            findings.extend(groups.map(Group::finding).chain(late.iter().map(late_finding)));
        } else if count < bound.min() {
            let message = format!("{count} items were {outcome}, not at least {}", bound.min());
            findings.push(Finding::new(too_few(outcome), message));
        }
    }
    let (at_least, due) = (
        check.at_least.unwrap_or(1),
        counts.attempted.saturating_sub(counts.unrepresentable + counts.dropped),
    );
    // Where the findings above account for every item, excusing them says that all is lost.
    let undelivered = findings
        .iter()
        .filter(|finding| ![Outcome::Duplicated, Outcome::Unexpected].contains(&finding.outcome));
    let is_explained = undelivered.filter_map(|finding| finding.items).sum::<u64>() >= due.max(1);
    // A config that drops everything has a finding of its own.
    let is_explained = is_explained || due == 0 && counts.dropped > 0;
    if counts.attempted == 0 {
        findings.push(Finding::matched_nothing("nothing was sent"));
    } else if counts.delivered < at_least && !(is_explained && check.at_least.is_none()) {
        let message = format!("{} items were delivered, not at least {at_least}", counts.delivered);
        let size = if counts.delivered == 0 { due } else { at_least - counts.delivered };
        findings.push(Finding::new(Outcome::TooFewDelivered, message).of_items(size));
    }
    findings
}

/// The ledger's counts, with the late items apart from the delivered ones.
pub fn counts(summary: &LedgerSummary, late: &[Group]) -> Counts {
    let (late, counts) = (total(late), summary.counts);
    Counts { late, delivered: counts.delivered.saturating_sub(late), ..counts }
}

/// The items that were missing at the deadline, and are not any more.
pub fn late(at_deadline: &LedgerSummary, at_end: &LedgerSummary) -> Vec<Group> {
    let lost = |summary: &LedgerSummary| {
        let mut by_kind = BTreeMap::<_, Group>::new();
        for group in summary.groups.iter().filter(|group| group.outcome == ItemOutcome::Lost) {
            let empty = || Group::new(ItemOutcome::Lost, group.signal, &group.kind);
            let sum = by_kind.entry((group.signal, group.kind.clone())).or_insert_with(empty);
            sum.count += group.count;
            sum.ids |= &group.ids;
        }
        by_kind
    };
    let mut groups = lost(at_deadline);
    for (key, still) in lost(at_end) {
        if let Some(group) = groups.get_mut(&key) {
            group.count = group.count.saturating_sub(still.count);
            group.ids -= still.ids;
        }
    }
    // What the vendor refused at shutdown was never stored.
    let stored = |counts: Counts| counts.delivered + counts.altered;
    let any_arrived = stored(at_end.counts) > stored(at_deadline.counts);
    groups.into_values().filter(|group| any_arrived && group.count > 0).collect()
}

fn total(groups: &[Group]) -> u64 {
    groups.iter().map(|group| group.count).sum()
}

fn late_finding(group: &Group) -> Finding {
    let lost = group.finding();
    Finding {
        outcome: Outcome::Late,
        message: format!("{} late ({})", group.describe_items(), group.kind),
        last_hop: Some("the subject held them past the deadline that its config sets".into()),
        ..lost
    }
}

fn too_few(outcome: ItemOutcome) -> Outcome {
    match outcome {
        ItemOutcome::Refused => Outcome::TooFewRefused,
        ItemOutcome::Indeterminate => Outcome::TooFewIndeterminate,
        ItemOutcome::Lost => Outcome::TooFewLost,
        ItemOutcome::Duplicated => Outcome::TooFewDuplicated,
        ItemOutcome::Altered => Outcome::TooFewAltered,
        ItemOutcome::Rejected => Outcome::TooFewRejected,
        ItemOutcome::Unexpected => Outcome::TooFewUnexpected,
    }
}

#[cfg(test)]
mod tests {
    use byoo_contract::Signal;
    use byoo_input::{Source, parse};

    use super::*;

    fn outcomes(check: &str, delivered: u64, lost: u64) -> Vec<String> {
        let mut summary = LedgerSummary::default();
        (summary.counts.attempted, summary.counts.delivered) = (delivered + lost, delivered);
        summary.add(Group { count: lost, ..Group::new(ItemOutcome::Lost, Signal::Logs, "log") });
        let check: Delivered = parse(&Source::new("check", check)).unwrap();
        judge(&check, &summary, &[])
            .into_iter()
            .map(|finding| finding.outcome.to_string())
            .collect()
    }

    #[test]
    fn an_outcome_fails_unless_it_is_within_its_bound() {
        assert_eq!(outcomes("{}", 9, 1), ["lost"]);
        assert_eq!(outcomes("{ duplicated: any }", 9, 1), ["lost"]);
        assert_eq!(outcomes("{ lost: 1 }", 8, 2), ["lost"]);
        assert_eq!(outcomes("{ lost: { min: 2 } }", 9, 1), ["too-few-lost"]);
        assert!(outcomes("{ lost: 1 }", 9, 1).is_empty());
    }

    #[test]
    fn at_least_holds_beside_a_loss_that_could_be_excused() {
        assert_eq!(outcomes("{ at_least: 10 }", 9, 1), ["lost", "too-few-delivered"]);
        assert_eq!(outcomes("{ at_least: 9 }", 9, 1), ["lost"]);
    }

    #[test]
    fn delivering_nothing_is_no_pass() {
        assert_eq!(outcomes("{ at_least: 0 }", 0, 0), ["matched-nothing"]);
        assert_eq!(outcomes("{ lost: any }", 0, 5), ["too-few-delivered"]);
        assert_eq!(outcomes("{}", 0, 5), ["lost"]);
        assert!(outcomes("{ lost: any, at_least: 0 }", 0, 5).is_empty());
    }
}
