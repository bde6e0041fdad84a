//! The geometry of the HTML report's charts. Every coordinate is a percentage.

use std::fmt::Write;

use super::document::{Bar, Entry};
use crate::Moment;

/// Items sent and stored over time, with a mark for each event.
pub struct Timeline<'a> {
    pub sent: String,
    pub stored: String,
    pub marks: Vec<(f64, &'a str)>,
    pub seconds: f64,
    pub items: u64,
}

/// A bar's length, and the ends of its interval.
pub struct Extent<'a> {
    pub bar: &'a Bar,
    pub length: f64,
    pub interval: Option<(f64, f64)>,
}

fn percent(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { (part / whole * 1000.0).clamp(0.0, 1000.0).round() / 10.0 } else { 0.0 }
}

pub fn timeline(entry: &Entry) -> Option<Timeline<'_>> {
    let items =
        entry.timeline.iter().map(|it| it.sent.max(it.stored)).max().filter(|&it| it > 0)?;
    let seconds = entry.seconds;
    // Totals jump when a request is answered, so the line is drawn in steps.
    let path = |total: fn(&Moment) -> u64| {
        let mut path = String::from("M0 100");
        for moment in &entry.timeline {
            let height = percent((items - total(moment)) as f64, items as f64);
            write!(path, "H{}V{height}", percent(moment.seconds, seconds)).ok();
        }
        path + "H100"
    };
    let marks = entry
        .events
        .iter()
        .map(|event| (percent(event.seconds, seconds), event.label.as_str()))
        .collect();
    Some(Timeline { sent: path(|it| it.sent), stored: path(|it| it.stored), marks, seconds, items })
}

pub fn extents(bars: &[Bar]) -> Vec<Extent<'_>> {
    let widest = bars
        .iter()
        .map(|bar| bar.interval.map_or(bar.value, |it| it.1.max(bar.value)))
        .fold(0.0, f64::max);
    let scale = |value| percent(value, widest);
    let interval = |bar: &Bar| bar.interval.map(|(low, high)| (scale(low), scale(high)));
    bars.iter()
        .map(|bar| Extent { bar, length: scale(bar.value), interval: interval(bar) })
        .collect()
}
