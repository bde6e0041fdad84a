//! The `platform` check.

use std::collections::BTreeMap;

use byoo_contract::platform_metrics::Source;
use byoo_ledger::platform::{Cause, SourceReport};
use byoo_record::{Finding, Outcome};
use byoo_scenario::check::Platform;

pub fn judge(check: &Platform, sources: &BTreeMap<Source, SourceReport>) -> Vec<Finding> {
    if sources.is_empty() {
        return vec![Finding::matched_nothing("no endpoint is attached for metrics")];
    }
    let absent = check.missing.keys().filter(|source| !sources.contains_key(source));
    let mut findings: Vec<_> = absent
        .map(|source| Finding::matched_nothing(&format!("this backend has no {source}")))
        .collect();
    for (source, report) in sources {
        let wanted = check.missing.get(source).copied().or(check.all_missing);
        let found = report.obstacle.as_ref().map(|obstacle| obstacle.cause);
        let up = u8::from(found != Some(Cause::Unreachable));
        let finding = match (&report.obstacle, wanted) {
            (Some(obstacle), _) if found != wanted => {
                let message = format!(
                    "no {source} series can arrive ({}): {}",
                    obstacle.cause, obstacle.detail
                );
                let is_shared = matches!(obstacle.cause, Cause::Unreachable | Cause::FederationOff);
                let cause = is_shared.then(|| obstacle.detail.clone());
                Finding::new(Outcome::SourceMissing, message).caused_by(cause)
            }
            (None, Some(cause)) => Finding::new(
                Outcome::SourcePresent,
                format!("{source} is not missing, so not as {cause}"),
            ),
            (None, None) if report.offered == 0 => Finding::new(
                Outcome::SourceEmpty,
                format!("{source} serves no series that the allow-list names"),
            ),
            _ if found != Some(Cause::FederationOff) && !report.up.contains(&up) => {
                Finding::new(Outcome::Up, format!("`up` = {up} never arrived for the job {source}"))
            }
            _ => continue,
        };
        findings.push(finding.of_kind(source.as_str()));
    }
    findings
}
