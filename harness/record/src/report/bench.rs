//! Measurements as a table.

use super::document::{Bar, Body, Cell, Document};
use crate::{CaseRecord, Comparison, Latency, Measurement, RunRecord};

const MIB: f64 = (1 << 20) as f64;
const ALONE: [&str; 8] =
    ["Case", "Items/CPU-s", "Items/s", "p50 ms", "p99 ms", "Peak MiB", "Bytes/item", "Start ms"];
const COMPARED: [&str; 8] =
    ["Case", "Items/CPU-s", "Baseline", "Ratio (95%)", "Peak MiB", "Ratio", "Bytes/item", "Ratio"];

/// The heading, and a row for each case that was measured.
fn table(run: &RunRecord) -> ([&'static str; 8], Vec<Vec<String>>) {
    let row = |case: &CaseRecord| {
        let figures = match &case.compared {
            Some(comparison) => compared(comparison)?,
            None => alone(&case.measured?),
        };
        Some([vec![case.name.clone()], figures].concat())
    };
    let is_compared = run.cases.iter().any(|case| case.compared.is_some());
    (if is_compared { COMPARED } else { ALONE }, run.cases.iter().filter_map(row).collect())
}

/// Adds the table and its charts, if any case was measured.
pub fn add_to(document: &mut Document, run: &RunRecord) {
    let (heading, rows) = table(run);
    let rows = rows.into_iter().map(|row| row.into_iter().map(Cell::of).collect());
    document.add("Measured", Body::Table(heading.into(), rows.collect()));
    let growth = |case: &CaseRecord| {
        Some(vec![Cell::of(&case.name), Cell::of(case.measured?.memory_growth_bytes_per_minute?)])
    };
    let rows = run.cases.iter().filter_map(growth).collect();
    document.add("Soaks", Body::Table(vec!["Case", "Memory growth after warm-up (95%)"], rows));
    document.add("Outages, in production's seconds", outages(run));
    let bar = |case: &CaseRecord| {
        let label = case.name.clone();
        let Some(comparison) = &case.compared else {
            let value = case.measured?.items_per_cpu_second;
            return Some(Bar { label, value, caption: grouped(value), interval: None });
        };
        let it = comparison.ratios?.items_per_cpu_second;
        Some(Bar {
            label,
            value: it.estimate,
            caption: it.to_string(),
            interval: Some((it.low, it.high)),
        })
    };
    let heading = if heading == COMPARED { ", against the baseline" } else { "" };
    let bars = Body::Bars(run.cases.iter().filter_map(bar).collect());
    document.add(format!("Items per CPU-second{heading}"), bars);
    let latency = |case: &CaseRecord| {
        let Latency { p50, p90, p99, .. } = case.measured?.latency_ms;
        let caption = format!("{p90:.0} ms ({p50:.0} to {p99:.0})");
        Some(Bar { label: case.name.clone(), value: p90, caption, interval: Some((p50, p99)) })
    };
    let bars = Body::Bars(run.cases.iter().filter_map(latency).collect());
    document.add("Latency: the 90th percentile, from the median to the 99th", bars);
}

fn outages(run: &RunRecord) -> Body {
    let row = |case: &CaseRecord| {
        let outage = case.outage.as_ref()?;
        let seconds = |time: Option<f64>| match time {
            Some(short @ ..10.0) => format!("{short:.1}"),
            _ => time.map_or("-".into(), grouped),
        };
        let limits: Vec<_> = outage.limit.iter().chain(&outage.next_limit).cloned().collect();
        let cells = [
            case.name.clone(),
            grouped(outage.rate.into()),
            seconds(Some(outage.seconds)),
            seconds(outage.first_refusal_seconds),
            seconds(outage.first_loss_seconds),
            if limits.is_empty() { "none reached".into() } else { limits.join(", then ") },
            outage.peak_memory_bytes.map_or("-".into(), |bytes| grouped(bytes as f64 / MIB)),
            seconds(outage.drain_seconds),
        ];
        Some(cells.map(Cell::of).into())
    };
    let heading = [
        "Case",
        "Items/s",
        "Down for",
        "First refusal",
        "First loss",
        "Limit",
        "Peak MiB",
        "Drain",
    ];
    Body::Table(heading.into(), run.cases.iter().filter_map(row).collect())
}

fn alone(it: &Measurement) -> Vec<String> {
    let at_least = if it.harness_was_the_limit { "≥" } else { "" };
    let rest = [
        it.latency_ms.p50,
        it.latency_ms.p99,
        it.peak_memory_bytes as f64 / MIB,
        it.wire_bytes_per_item,
        it.start_up_ms,
    ];
    let rates =
        [grouped(it.items_per_cpu_second), format!("{at_least}{}", grouped(it.items_per_second))];
    rates.into_iter().chain(rest.map(grouped)).collect()
}

fn compared(Comparison { baseline, candidate, ratios }: &Comparison) -> Option<Vec<String>> {
    let ratios = ratios.as_ref()?;
    let mean = |rounds: &[Measurement], figure: fn(&Measurement) -> f64| {
        grouped(
            (rounds.iter().map(|round| figure(round).ln()).sum::<f64>() / rounds.len() as f64)
                .exp(),
        )
    };
    Some(vec![
        mean(candidate, |round| round.items_per_cpu_second),
        mean(baseline, |round| round.items_per_cpu_second),
        ratios.items_per_cpu_second.to_string(),
        mean(candidate, |round| round.peak_memory_bytes as f64 / MIB),
        format!("{:.2}×", ratios.peak_memory.estimate),
        mean(candidate, |round| round.wire_bytes_per_item),
        format!("{:.2}×", ratios.wire_bytes.estimate),
    ])
}

/// A whole number with commas between its thousands.
pub(super) fn grouped(number: f64) -> String {
    let digits = format!("{number:.0}");
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}
