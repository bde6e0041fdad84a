//! The `counters` check. Operators alert on these counters, so they must tell the truth.

use byoo_contract::Signal;
use byoo_ledger::LedgerSummary;
use byoo_record::{Finding, Outcome};
use byoo_wire::exposition::{self, Format};

use crate::history::History;

pub fn judge(history: &History) -> Vec<Finding> {
    match &history.own_metrics {
        _ if history.ledger.by_signal.is_empty() => {
            vec![Finding::matched_nothing("nothing was sent")]
        }
        Some(page) => disagreements(page, &history.ledger),
        None => {
            vec![Finding::new(Outcome::Counters, "the subject's own metrics could not be read")]
        }
    }
}

/// Where a subject's metrics `page` contradicts the ledger.
pub fn disagreements(page: &str, summary: &LedgerSummary) -> Vec<Finding> {
    let families = match exposition::parse(page, Format::Prometheus) {
        Ok(families) => families,
        Err(error) => {
            return vec![Finding::new(
                Outcome::Counters,
                format!("the subject's own metrics are malformed: {error}"),
            )];
        }
    };
    let mut findings = Vec::new();
    for (&signal, counts) in &summary.by_signal {
        let unit = match signal {
            Signal::Logs => "log_records",
            Signal::Metrics => "metric_points",
            Signal::Traces => "spans",
        };
        let total = |counter: &str| {
            let name = format!("otelcol_{counter}_{unit}");
            let samples = families.iter().flat_map(|family| &family.samples);
            let named = samples.filter(|sample| {
                sample.name.strip_suffix("_total").unwrap_or(&sample.name) == name
            });
            named
                .filter(|sample| {
                    !sample
                        .labels
                        .iter()
                        .any(|(key, value)| *key == "receiver" && value.starts_with("prometheus"))
                })
                .map(|sample| sample.value as u64)
                .sum::<u64>()
        };
        let mut expect = |counter: &str, said: u64, low: u64, high: u64| {
            if !(low..=high).contains(&said) {
                let message =
                    format!("otelcol_{counter}_{unit} is {said}, but the ledger has {low}");
                findings.push(Finding {
                    field: Some(counter.into()),
                    ..Finding::new(Outcome::Counters, message).of_items(said.abs_diff(low))
                });
            }
        };
        let stored = counts.delivered + counts.altered;
        let dropped = counts.lost + counts.rejected + counts.unrepresentable;
        // Scraped points share the exporter's counters, so those can only be bounded below.
        let and_scraped = |count| if signal == Signal::Metrics { u64::MAX } else { count };
        expect(
            "receiver_accepted",
            total("receiver_accepted"),
            counts.acknowledged,
            counts.acknowledged + counts.indeterminate,
        );
        expect("exporter_sent", total("exporter_sent"), stored, and_scraped(stored));
        let failed = total("exporter_send_failed") + total("exporter_enqueue_failed");
        expect("exporter_send_failed", failed, dropped, and_scraped(dropped + counts.refused));
    }
    findings
}
