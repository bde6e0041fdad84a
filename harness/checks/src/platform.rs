//! The `platform` check.

use byoo_contract::platform_metrics::Source;
use byoo_ledger::platform::{Cause, SourceReport};
use byoo_record::{Finding, Outcome};
use byoo_scenario::check::Platform;
use std::collections::BTreeMap;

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
        let found = report.obstacle.as_ref().map(|it| it.cause);
        let up = u8::from(found != Some(Cause::Unreachable));
        let finding = match (&report.obstacle, wanted) {
            (Some(obstacle), _) if found != wanted => {
                let message = format!(
                    "no {source} series can arrive ({}): {}",
                    obstacle.cause, obstacle.detail
                );
                Finding::new(Outcome::SourceMissing, message)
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

#[cfg(test)]
mod tests {
    use byoo_input::parse;
    use byoo_ledger::platform::Diagnosis;

    use super::*;

    fn outcomes(check: &str, cause: Option<Cause>, up: u8) -> Vec<String> {
        let obstacle = cause.map(|cause| Diagnosis::new(cause, ""));
        let sources = [(Source::Dcgm, SourceReport { offered: 9, obstacle, up: [up].into() })];
        let check: Platform = parse(&byoo_input::Source::new("check", check)).unwrap();
        judge(&check, &sources.into())
            .into_iter()
            .map(|finding| finding.outcome.to_string())
            .collect()
    }

    #[test]
    fn a_source_may_be_missing_only_for_the_stated_cause() {
        let not_scraped = "missing: { nvidia-dcgm-exporter: not-scraped }";
        assert!(outcomes("{}", None, 1).is_empty());
        assert!(outcomes(not_scraped, Some(Cause::NotScraped), 1).is_empty());
        assert_eq!(outcomes("{}", Some(Cause::NotScraped), 1), ["source-missing"]);
        assert_eq!(outcomes(not_scraped, Some(Cause::OldStack), 1), ["source-missing"]);
        assert_eq!(outcomes(not_scraped, None, 1), ["source-present"]);
        assert_eq!(outcomes("missing: { nvca: not-scraped }", None, 1), ["matched-nothing"]);
    }

    #[test]
    fn up_must_tell_the_truth() {
        assert_eq!(outcomes("{}", None, 0), ["up"]);
        assert_eq!(outcomes("all_missing: unreachable", Some(Cause::Unreachable), 1), ["up"]);
        assert!(outcomes("all_missing: unreachable", Some(Cause::Unreachable), 0).is_empty());
    }
}
