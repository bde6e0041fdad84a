//! Datadog stores changes, so each cumulative point is taken less the one before it.

use std::time::{Duration, Instant};

use serde::Deserialize;

use crate::exporters::translate::{HashMap, Point, unix_nanos_now};

/// A series is forgotten once it has been silent for between one and two of these.
const MEMORY: Duration = Duration::from_hours(1);

/// What to do with a series' first point, whose value is all that happened since its start.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Initial {
    /// Send it if the series began after this process did.
    #[default]
    Auto,
    Keep,
    Drop,
}

/// What became of a cumulative point.
#[derive(Debug, PartialEq, Eq)]
pub enum Change {
    /// It now covers only the time since the point before, or since its start.
    Interval,
    /// It is only a baseline for the next one.
    Baseline,
    /// A point at least as new has already been sent.
    Outdated,
}

/// The totals in a series' newest point.
struct Last {
    start: u64,
    time: u64,
    value: f64,
    count: u64,
    sum: Option<f64>,
    min: Option<f64>,
    max: Option<f64>,
    counts: Box<[u64]>,
}

pub struct Deltas {
    initial: Initial,
    started: u64,
    /// Series are keyed by a hash of their identity.
    recent: HashMap<u64, Last>,
    older: HashMap<u64, Last>,
    turned_over: Instant,
}

impl Deltas {
    pub fn new(initial: Initial) -> Self {
        let (recent, older) = Default::default();
        Self { initial, started: unix_nanos_now(), recent, older, turned_over: Instant::now() }
    }

    pub fn forget_silent_series(&mut self) {
        if self.turned_over.elapsed() >= MEMORY {
            (self.older, self.turned_over) = (std::mem::take(&mut self.recent), Instant::now());
        }
    }

    /// Subtracts the series' previous point from `point`.
    pub fn subtract(&mut self, series: u64, point: &mut Point<'_>) -> Change {
        let last = self.recent.get(&series).or_else(|| self.older.get(&series));
        if last.is_some_and(|last| last.time >= point.time) {
            return Change::Outdated;
        }
        let Point { start, time, value, count, sum, min, max, .. } = *point;
        let counts = point.counts.as_slice().into();
        let totals = Last { start, time, value, count, sum, min, max, counts };
        let last = self.recent.insert(series, totals).or_else(|| self.older.remove(&series));
        let Some(last) = last.filter(|last| continues(last, point)) else {
            let is_new = self.started < start && start != time;
            return match self.initial {
                Initial::Keep => Change::Interval,
                Initial::Auto if is_new => Change::Interval,
                Initial::Auto | Initial::Drop => Change::Baseline,
            };
        };
        point.value -= last.value;
        point.count -= last.count;
        point.sum = sum.map(|sum| sum - last.sum.unwrap_or_default());
        point.counts.iter_mut().zip(last.counts).for_each(|(count, before)| *count -= before);
        // An extreme that has not moved was seen in some earlier interval.
        point.min = min.filter(|_| min != last.min);
        point.max = max.filter(|_| max != last.max);
        Change::Interval
    }
}

/// Whether `point` carries on from `last`, and has not been reset.
fn continues(last: &Last, point: &Point<'_>) -> bool {
    (point.start == 0 || (point.start == last.start && point.start != point.time))
        && point.value >= last.value
        && point.count >= last.count
        && point.counts.len() == last.counts.len()
        && point.counts.iter().zip(&last.counts).all(|(now, before)| now >= before)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changes(initial: Initial, points: &[(u64, u64, f64)]) -> Vec<(Change, f64)> {
        let mut deltas = Deltas::new(initial);
        let subtract = |&(start, time, value): &(u64, u64, f64)| {
            let mut point = Point::default();
            (point.start, point.time, point.value) = (start, time, value);
            (deltas.subtract(7, &mut point), point.value)
        };
        points.iter().map(subtract).collect()
    }

    #[test]
    fn a_lower_value_or_a_new_start_is_a_reset() {
        let points = [(1, 2, 10.0), (1, 3, 14.0), (1, 3, 15.0), (1, 4, 3.0), (4, 5, 9.0)];
        let (sent, outdated) = (|value| (Change::Interval, value), (Change::Outdated, 15.0));
        assert_eq!(
            changes(Initial::Keep, &points),
            [sent(10.0), sent(4.0), outdated, sent(3.0), sent(9.0)]
        );
    }

    #[test]
    fn by_default_only_a_series_that_began_after_the_process_keeps_its_first_value() {
        assert_eq!(changes(Initial::Auto, &[(1, 2, 10.0)])[0].0, Change::Baseline);
        assert_eq!(changes(Initial::Auto, &[(u64::MAX - 1, u64::MAX, 1.0)])[0].0, Change::Interval);
    }
}
