//! JUnit XML.

use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, SerializeError, TestCase, TestCaseStatus, TestSuite};

use super::document::{Body, Document, Entry, Listing, inert, inert_lines};
use crate::Verdict;

/// The XML, in which an inconclusive entry is an error rather than a failure.
pub fn xml(document: &Document) -> Result<String, SerializeError> {
    let name = format!("byoo {}", document.command);
    let bodies = document.sections.iter().map(|section| &section.body);
    let entries: Vec<_> = bodies
        .flat_map(|body| if let Body::Entries(all) = body { &all[..] } else { &[] })
        .filter(|entry| entry.listing != Listing::Summary)
        .collect();
    let mut suite = TestSuite::new(&name);
    suite.add_properties(document.facts.iter().map(|(label, value)| (*label, value.as_str())));
    suite.add_properties(document.not_checked.iter().map(|line| ("not checked", line.as_str())));
    suite.add_test_cases(entries.iter().map(|entry| test(entry, document.command)));
    // CI reads only this file, so a verdict that no single entry carries needs a test of its own.
    if entries.iter().filter_map(|entry| entry.verdict).max() < Some(document.verdict) {
        let overall = Entry {
            name: "verdict".into(),
            verdict: Some(document.verdict),
            summary: document.summary.clone(),
            ..Entry::default()
        };
        suite.add_test_case(test(&overall, document.command));
    }
    let mut report = Report::new(name);
    report.add_test_suite(suite);
    // The common schema, Jenkins's `junit-10.xsd`, has this count on a suite but not on the root.
    Ok(inert_lines(&report.to_string()?).replacen(
        &format!(r#" skipped="{}""#, report.skipped),
        "",
        1,
    ))
}

fn test(entry: &Entry, class: &str) -> TestCase {
    let mut status = match entry.verdict {
        None => TestCaseStatus::skipped(),
        Some(Verdict::Pass) => TestCaseStatus::success(),
        Some(Verdict::Fail) => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Some(Verdict::Inconclusive) => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    let label = entry.label.map_or(String::new(), |label| format!("{label}: "));
    status.set_message(label + &inert(entry.headline()));
    if entry.needs_attention() || entry.label.is_some() {
        status.set_type(entry.status()).set_description(entry.evidence());
    }
    let mut test = TestCase::new(&entry.name, status);
    test.set_classname(format!("byoo.{class}"));
    test.set_time(Duration::try_from_secs_f64(entry.seconds).unwrap_or_default());
    test
}
