//! Follows scraped series. What must arrive comes from the cluster model, and never from the
//! selectors under test.

mod diagnosis;
mod family;
mod reading;
mod series;
#[cfg(test)]
mod tests;
mod violations;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::{SystemTime, UNIX_EPOCH};

use byoo_contract::Signal;
use byoo_contract::platform_metrics::Source;
use byoo_mocks::cluster::OwnSeries;
use byoo_mocks::vendors::Record;
use parking_lot::Mutex;

pub use self::diagnosis::{Cause, Diagnosis, diagnose};
use self::family::MetricFamily;
pub use self::reading::Expectations;
use self::series::{Presence, Series};
use self::violations::Violations;
use crate::summary::{Group, ItemOutcome, LedgerSummary, clip};
use crate::tracker::{Destination, SeriesTracker};

/// The kind of a point that is about another workload.
pub const NEIGHBOUR: &str = "neighbour";

/// What became of one source.
#[derive(Debug, Clone, Default)]
pub struct SourceReport {
    /// How many of its series are about the workload.
    pub offered: usize,
    /// What kept them from the sidecar, if any is missing for that reason.
    pub obstacle: Option<Diagnosis>,
    /// The values of its job's `up` that arrived.
    pub up: BTreeSet<u8>,
    /// Whether any of its series arrived.
    pub has_arrived: bool,
}

/// Follows each series about the workload to its metrics endpoint.
pub struct PlatformTracker {
    expected: Expectations,
    sources_by_name: HashMap<&'static str, Source>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    by_name: HashMap<String, MetricFamily>,
    sources: BTreeMap<Source, SourceReport>,
    /// The values of `up` that have arrived since the last change.
    fresh_up: BTreeSet<(Source, u8)>,
    violations: Violations,
}

impl PlatformTracker {
    /// A tracker with no series yet.
    pub fn new(expected: Expectations) -> Self {
        let names = |&source: &Source| {
            source.names(expected.shape).into_iter().map(move |name| (name, source))
        };
        let sources_by_name = Source::ALL.iter().flat_map(names).collect();
        Self { expected, sources_by_name, state: Mutex::default() }
    }

    /// Notes what the exporters serve from now on. Any other series has ended.
    pub fn offer(&self, offered: &[OwnSeries]) {
        let state = &mut *self.state.lock();
        for series in state.series_mut().filter(|series| series.presence == Presence::Served) {
            series.presence = Presence::Ending;
        }
        for (identity, reading) in reading::readings(offered, &self.expected) {
            let source = identity.source;
            let new_family = || MetricFamily::new(source, self.expected.shape);
            let family = state.by_name.entry(identity.name.clone()).or_insert_with(new_family);
            let is_new = family.offer(identity, reading, &self.expected);
            state.sources.entry(source).or_default().offered += usize::from(is_new);
        }
    }

    /// Notes that what `source` offers can be read as of `now`, or what keeps it from the sidecar.
    pub fn publish(&self, source: Source, obstacle: Option<Diagnosis>, now: SystemTime) {
        let state = &mut *self.state.lock();
        let now = now.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as u64;
        for series in state.series_mut().filter(|series| series.identity.source == source) {
            match (series.presence, series.values.last_mut()) {
                (Presence::Ending, _) => series.presence = Presence::Ended(now),
                (Presence::Served, Some(value)) => value.is_due |= obstacle.is_none(),
                _ => {}
            }
        }
        state.fresh_up.retain(|up| up.0 != source);
        state.sources.entry(source).or_default().obstacle = obstacle;
    }

    /// Whether a scrape of `source` has arrived, whatever it found.
    pub fn has_heard_from(&self, source: Source) -> bool {
        self.state.lock().sources.get(&source).is_some_and(|report| !report.up.is_empty())
    }

    /// What became of each source.
    pub fn report(&self) -> BTreeMap<Source, SourceReport> {
        let state = self.state.lock();
        let mut sources = state.sources.clone();
        for (source, report) in &mut sources {
            // Another renderer's selectors may get past an obstacle that stops the usual ones.
            let mut own =
                state.series().filter(|series| series.identity.source == *source).peekable();
            let has_arrived =
                |series: &Series| series.values.last().is_some_and(series::Value::is_delivered);
            report.has_arrived = state
                .series()
                .any(|series| series.identity.source == *source && has_arrived(series));
            report.obstacle.take_if(|obstacle| {
                obstacle.cause != Cause::Unreachable && own.peek().is_some() && own.all(has_arrived)
            });
        }
        sources
    }
}

impl SeriesTracker for PlatformTracker {
    fn claim(&self, _: &Destination, record: &Record) -> bool {
        let Some(name) = record.metric_name() else { return false };
        let job = ["service.name", "job", "service"]
            .iter()
            .find_map(|key| record.attribute(key)?.parse().ok());
        let state = &mut *self.state.lock();
        let stem = ["_bucket", "_sum", "_count", "_total"]
            .iter()
            .find_map(|suffix| name.strip_suffix(suffix));
        let known =
            [Some(name), stem].into_iter().flatten().find(|name| state.by_name.contains_key(*name));
        let family = known.and_then(|name| state.by_name.get_mut(name));
        let listed = family.as_ref().map(|family| family.source);
        let listed = listed.or_else(|| self.sources_by_name.get(name).copied());
        let Some(source) = listed.or(job) else { return false };

        let report = state.sources.entry(source).or_default();
        if report.obstacle.as_ref().is_some_and(|obstacle| obstacle.cause == Cause::FederationOff) {
            let why = format!("{source} was read, though federation is off");
            state.violations.unexpected("federation-off", why, record);
        } else if name == "up" {
            let up = record.value().map(|value| value as u8);
            report.up.extend(up);
            state.fresh_up.extend(up.map(|up| (source, up)));
        } else if listed.is_none() {
            let why = format!("{source}'s allow-list has no {name}");
            state.violations.unexpected("not-allowed", why, record);
        } else if let Some(family) = family {
            family.store(record, &self.expected, &mut state.violations);
        } else {
            state.violations.neighbour(source, record);
        }
        true
    }

    fn is_settled(&self) -> bool {
        let state = self.state.lock();
        let mut values = state.series().flat_map(|series| &series.values);
        // Where no series will come, `up` shows that a scrape has been through the pipeline.
        let has_been_scraped = |(&source, report): (&Source, &SourceReport)| {
            let cause = report.obstacle.as_ref().map(|obstacle| obstacle.cause);
            let up = u8::from(cause != Some(Cause::Unreachable));
            cause == Some(Cause::FederationOff) || state.fresh_up.contains(&(source, up))
        };
        !self.expected.is_watched
            || (state.sources.iter().all(has_been_scraped)
                && !values.any(|value| value.is_due && value.is_outstanding()))
    }

    fn close(&self, summary: &mut LedgerSummary) {
        let state = self.state.lock();
        let mut lost = BTreeMap::new();
        let mut all: Vec<_> = state.series().filter(|_| self.expected.is_watched).collect();
        all.sort_by_key(|series| &series.identity.name);
        for series in all {
            for (index, value) in series.values.iter().enumerate().filter(|entry| entry.1.is_due) {
                let counts = &mut summary.counts;
                counts.attempted += 1;
                counts.acknowledged += 1;
                counts.delivered += u64::from(value.is_delivered() && !value.is_altered);
                counts.unrepresentable += u64::from(value.is_unrepresentable());
                if value.is_outstanding() {
                    let source = series.identity.source;
                    let kind = format!("{source} {}", value.reading.kind(index == 0));
                    let (provider, reading) = (self.expected.provider, &value.reading);
                    let group = lost.entry(kind).or_insert_with_key(|kind| Group {
                        last_hop: format!(
                            "{source} served them; {provider} never stored their values"
                        ),
                        example: Some(clip(&format!("{} = {reading:?}", series.describe()))),
                        ..Group::new(ItemOutcome::Lost, Signal::Metrics, kind)
                    });
                    group.count += 1;
                }
            }
        }
        for group in lost.into_values().chain(state.violations.groups()) {
            summary.add(group);
        }
    }
}

impl State {
    fn series(&self) -> impl Iterator<Item = &Series> {
        self.by_name.values().flat_map(MetricFamily::iter)
    }

    fn series_mut(&mut self) -> impl Iterator<Item = &mut Series> {
        self.by_name.values_mut().flat_map(MetricFamily::iter_mut)
    }
}
