//! The `delivered` check.

use byoo_ledger::{Group, ItemOutcome, LedgerSummary};
use byoo_record::{Finding, Outcome};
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

pub fn judge(check: &Delivered, summary: &LedgerSummary) -> Vec<Finding> {
    let counts = summary.counts;
    let mut findings = Vec::new();
    for &outcome in ItemOutcome::ALL {
        let (count, bound) = (outcome.count(counts), bound(check, outcome));
        if count > bound.max() {
            let groups = summary.groups.iter().filter(|group| group.outcome == outcome);
            findings.extend(groups.map(Group::finding));
        } else if count < bound.min() {
            let message = format!("{count} items were {outcome}, not at least {}", bound.min());
            findings.push(Finding::new(too_few(outcome), message));
        }
    }
    // The findings above already say why too little was delivered.
    let at_least = check.at_least.unwrap_or(1);
    if findings.is_empty() && counts.attempted == 0 {
        findings = vec![Finding::matched_nothing("nothing was sent")];
    } else if findings.is_empty() && counts.delivered < at_least {
        let message = format!("{} items were delivered, not at least {at_least}", counts.delivered);
        findings.push(Finding::new(Outcome::TooFewDelivered, message));
    }
    findings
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
        judge(&check, &summary).into_iter().map(|finding| finding.outcome.to_string()).collect()
    }

    #[test]
    fn a_bad_fate_fails_unless_it_is_within_its_bound() {
        assert_eq!(outcomes("{}", 9, 1), ["lost"]);
        assert_eq!(outcomes("{ duplicated: any }", 9, 1), ["lost"]);
        assert_eq!(outcomes("{ lost: 1 }", 8, 2), ["lost"]);
        assert_eq!(outcomes("{ lost: { min: 2 } }", 9, 1), ["too-few-lost"]);
        assert!(outcomes("{ lost: 1 }", 9, 1).is_empty());
    }

    #[test]
    fn delivering_nothing_is_no_pass() {
        assert_eq!(outcomes("{ at_least: 0 }", 0, 0), ["matched-nothing"]);
        assert_eq!(outcomes("{ lost: any }", 0, 5), ["too-few-delivered"]);
        assert!(outcomes("{ lost: any, at_least: 0 }", 0, 5).is_empty());
    }
}
