//! The geometry of the HTML report's charts. Every coordinate is a percentage.

use std::fmt::Write;

use super::bench::grouped;
use super::document::{Bar, Entry};
use crate::{Moment, Reading};

/// Panels over one axis of time, with a band for each fault and a mark for each event.
pub struct Timeline<'a> {
    pub panels: Vec<Panel>,
    pub bands: Vec<Band<'a>>,
    pub marks: Vec<(f64, &'a str)>,
    /// Evenly spaced, from one end of the axis to the other.
    pub ticks: Vec<String>,
}

/// Lines in one unit.
pub struct Panel {
    pub unit: &'static str,
    /// The value at the top of its axis.
    pub top: String,
    /// Each line's name and path.
    pub lines: Vec<(&'static str, String)>,
}

pub struct Band<'a> {
    pub left: f64,
    pub width: f64,
    pub label: &'a str,
}

/// A bar's length, and the ends of its interval.
pub struct Extent<'a> {
    pub bar: &'a Bar,
    pub length: f64,
    pub interval: Option<(f64, f64)>,
}

/// A line's name, and its value at each time.
type Series = (&'static str, Vec<(f64, f64)>);

fn percent(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { (part / whole * 1000.0).clamp(0.0, 1000.0).round() / 10.0 } else { 0.0 }
}

/// The round step that reaches `value` in at most `most` steps, and how many it takes.
fn round_steps(value: f64, most: f64) -> (f64, u32) {
    let power = 10_f64.powf((value / most).log10().floor());
    let fitting = [1.0, 2.0, 5.0].into_iter().find(|digit| digit * power * most >= value);
    let step = fitting.unwrap_or(10.0) * power;
    (step, (value / step).ceil() as u32)
}

/// The seconds at the end of an axis that holds `seconds`, and its ticks.
fn time_axis(seconds: f64) -> (f64, Vec<String>) {
    let (unit, length) = match seconds {
        ..1.0 => ("ms", 0.001),
        ..600.0 => ("s", 1.0),
        ..36_000.0 => ("min", 60.0),
        _ => ("h", 3600.0),
    };
    let (step, count) = round_steps((seconds / length).max(1.0), 8.0);
    let tick = |index| format!("{} {unit}", (f64::from(index) * step * 10.0).round() / 10.0);
    (step * f64::from(count) * length, (0..=count).map(tick).collect())
}

/// Values jump when a request is answered or a reading is taken, so lines are drawn in steps.
fn panel(unit: &'static str, mut series: Vec<Series>, seconds: f64) -> Option<Panel> {
    series.retain(|(_, points)| !points.is_empty());
    let values = series.iter().flat_map(|(_, points)| points).map(|&(_, value)| value);
    let (step, count) = round_steps(values.reduce(f64::max)?.max(1.0), 10.0);
    let top = (step * f64::from(count)).ceil();
    let line = |(name, points): Series| {
        let mut path = String::new();
        for (at, value) in points {
            let (x, y) = (percent(at, seconds), percent(top - value, top));
            if path.is_empty() { write!(path, "M{x} {y}") } else { write!(path, "H{x}V{y}") }.ok();
        }
        (name, path)
    };
    Some(Panel { unit, top: grouped(top), lines: series.into_iter().map(line).collect() })
}

pub fn timeline(entry: &Entry) -> Option<Timeline<'_>> {
    let last = entry.timeline.last().filter(|last| last.sent + last.stored > 0)?;
    let ended = entry.seconds.max(last.seconds);
    let (seconds, ticks) = time_axis(ended);
    let total = |name, of: fn(&Moment) -> u64| {
        let points = entry.timeline.iter().map(|moment| (moment.seconds, of(moment) as f64));
        (name, [(0.0, 0.0)].into_iter().chain(points).chain([(ended, of(last) as f64)]).collect())
    };
    let held = |name, of: fn(&Reading) -> Option<f64>| {
        let points = entry.readings.iter().filter_map(|read| Some((read.seconds, of(read)?)));
        let points: Vec<_> = points.collect();
        vec![(name, if points.len() > 1 { points } else { Vec::new() })]
    };
    let mut items = vec![total("sent", |now| now.sent), total("stored", |now| now.stored)];
    items.extend((last.refused > 0).then(|| total("refused", |now| now.refused)));
    let panels = [
        ("items", items),
        ("queued", held("queue", |read| Some(read.queue_size? as f64))),
        ("MiB", held("memory", |read| Some(read.memory_bytes as f64 / f64::from(1 << 20)))),
    ];
    let bands = entry.faults.iter().map(|fault| Band {
        left: percent(fault.from_seconds, seconds),
        // A fault that met one request would otherwise not show.
        width: percent(fault.to_seconds - fault.from_seconds, seconds).max(0.4),
        label: &fault.label,
    });
    let marks = entry.events.iter().map(|event| (percent(event.seconds, seconds), &*event.label));
    Some(Timeline {
        panels: panels
            .into_iter()
            .filter_map(|(unit, lines)| panel(unit, lines, seconds))
            .collect(),
        bands: bands.collect(),
        marks: marks.collect(),
        ticks,
    })
}

pub fn extents(bars: &[Bar]) -> Vec<Extent<'_>> {
    let reach = |bar: &Bar| bar.interval.map_or(bar.value, |(_, high)| high.max(bar.value));
    let widest = bars.iter().map(reach).fold(0.0, f64::max);
    let scale = |value| percent(value, widest);
    let interval = |bar: &Bar| bar.interval.map(|(low, high)| (scale(low), scale(high)));
    bars.iter()
        .map(|bar| Extent { bar, length: scale(bar.value), interval: interval(bar) })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_axis_of_time_holds_the_whole_case_in_round_steps() {
        for (seconds, end, ticks) in [
            (0.43, 0.5, "0 ms,100 ms,200 ms,300 ms,400 ms,500 ms"),
            (1.1, 1.2, "0 s,0.2 s,0.4 s,0.6 s,0.8 s,1 s,1.2 s"),
            (1250.0, 1500.0, "0 min,5 min,10 min,15 min,20 min,25 min"),
        ] {
            let axis = time_axis(seconds);
            assert!((axis.0 - end).abs() < 1e-9 && axis.1.join(",") == ticks, "{axis:?}");
        }
    }
}
