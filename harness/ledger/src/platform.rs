//! The book of scraped series. What belongs in it comes from the cluster model, and never from the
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

use byoo_contract::launch::{Backend, Shape};
use byoo_contract::platform_metrics::Source;
use byoo_contract::{Provider, Signal};
use byoo_mocks::cluster::OwnSeries;
use byoo_mocks::vendors::Record;
use parking_lot::Mutex;

pub use self::diagnosis::{Cause, Diagnosis, diagnose};
use self::family::MetricFamily;
use self::series::{Life, Series};
use self::violations::Violations;
use super::{Changes, Destination, Group, ItemOutcome, LedgerSummary, SeriesTracker, clip};

/// What a book holds a sidecar to.
pub struct Expectations {
    /// The provider that metrics go to.
    pub provider: Provider,
    /// Decides whether series keep their types.
    pub backend: Backend,
    /// Decides the allow-lists.
    pub shape: Shape,
    /// The enrichment.
    pub changes: Changes,
    /// Whether every series must arrive. Otherwise, only those that do are checked.
    pub is_watched: bool,
}

/// What became of one source.
#[derive(Debug, Clone, Default)]
pub struct SourceReport {
    /// How many of its series are about the workload.
    pub offered: usize,
    /// What kept them from the sidecar, if any is missing for that reason.
    pub obstacle: Option<Diagnosis>,
    /// The values of its job's `up` that arrived.
    pub up: BTreeSet<u8>,
}

/// Follows each series about the workload to its metrics endpoint.
pub struct PlatformTracker {
    terms: Expectations,
    sources_by_name: HashMap<&'static str, Source>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    by_name: HashMap<String, MetricFamily>,
    sources: BTreeMap<Source, SourceReport>,
    /// The values of `up` that have arrived since the last change.
    fresh_up: BTreeSet<(Source, u8)>,
    faults: Violations,
}

impl PlatformTracker {
    /// An empty book.
    pub fn new(terms: Expectations) -> Self {
        let names = |&source: &Source| {
            source.names(terms.shape).into_iter().map(move |name| (name, source))
        };
        let sources_by_name = Source::ALL.iter().flat_map(names).collect();
        Self { terms, sources_by_name, state: Mutex::default() }
    }

    /// Notes what the exporters serve from now on. Any other series has ended.
    pub fn offer(&self, offered: &[OwnSeries]) {
        let state = &mut *self.state.lock();
        for series in state.series_mut().filter(|it| it.life == Life::Served) {
            series.life = Life::Ending;
        }
        for (identity, reading) in reading::readings(offered, &self.terms) {
            let source = identity.source;
            let namesakes = state.by_name.entry(identity.name.clone());
            let namesakes =
                namesakes.or_insert_with(|| MetricFamily::new(source, self.terms.shape));
            let is_new = namesakes.offer(identity, reading, &self.terms);
            state.sources.entry(source).or_default().offered += usize::from(is_new);
        }
    }

    /// Notes that what `source` offers can be read as of `now`, or what keeps it from the sidecar.
    pub fn publish(&self, source: Source, obstacle: Option<Diagnosis>, now: SystemTime) {
        let state = &mut *self.state.lock();
        let now = now.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as u64;
        for series in state.series_mut().filter(|it| it.identity.source == source) {
            match (series.life, series.values.last_mut()) {
                (Life::Ending, _) => series.life = Life::Ended(now),
                (Life::Served, Some(value)) => value.is_due |= obstacle.is_none(),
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
            let mut own = state.series().filter(|it| it.identity.source == *source).peekable();
            let has_arrived =
                |it: &Series| it.values.last().is_some_and(series::Value::is_delivered);
            report.obstacle.take_if(|it| {
                it.cause != Cause::Unreachable && own.peek().is_some() && own.all(has_arrived)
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
        let stem =
            ["_bucket", "_sum", "_count"].iter().find_map(|suffix| name.strip_suffix(suffix));
        let known =
            [Some(name), stem].into_iter().flatten().find(|it| state.by_name.contains_key(*it));
        let namesakes = known.and_then(|name| state.by_name.get_mut(name));
        let listed = namesakes.as_ref().map(|it| it.source);
        let listed = listed.or_else(|| self.sources_by_name.get(name).copied());
        let Some(source) = listed.or(job) else { return false };

        let report = state.sources.entry(source).or_default();
        if report.obstacle.as_ref().is_some_and(|it| it.cause == Cause::FederationOff) {
            state.faults.unexpected(
                "federation-off",
                format!("{source} was read, though federation is off"),
                record,
            );
        } else if name == "up" {
            let up = record.value().map(|value| value as u8);
            report.up.extend(up);
            state.fresh_up.extend(up.map(|up| (source, up)));
        } else if listed.is_none() {
            state.faults.unexpected(
                "not-allowed",
                format!("{source}'s allow-list has no {name}"),
                record,
            );
        } else if let Some(namesakes) = namesakes {
            namesakes.store(record, &self.terms, &mut state.faults);
        } else {
            state.faults.neighbour(source, record);
        }
        true
    }

    fn is_settled(&self) -> bool {
        let state = self.state.lock();
        let mut values = state.series().flat_map(|series| &series.values);
        // Where no series will come, `up` shows that a scrape has been through the pipeline.
        let has_been_scraped = |(&source, report): (&Source, &SourceReport)| match report
            .obstacle
            .as_ref()
            .map(|it| it.cause)
        {
            Some(Cause::FederationOff) => true,
            Some(Cause::Unreachable) => state.fresh_up.contains(&(source, 0)),
            _ => state.fresh_up.contains(&(source, 1)),
        };
        !self.terms.is_watched
            || (state.sources.iter().all(has_been_scraped)
                && !values.any(|it| it.is_due && it.is_outstanding()))
    }

    fn close(&self, summary: &mut LedgerSummary) {
        let state = self.state.lock();
        let mut lost = BTreeMap::new();
        let mut all: Vec<_> = state.series().filter(|_| self.terms.is_watched).collect();
        all.sort_by_key(|series| &series.identity.name);
        for series in all {
            for (index, value) in series.values.iter().enumerate().filter(|it| it.1.is_due) {
                let counts = &mut summary.counts;
                counts.attempted += 1;
                counts.acknowledged += 1;
                counts.delivered += u64::from(value.is_delivered() && !value.is_altered);
                counts.unrepresentable += u64::from(value.is_unrepresentable());
                if value.is_outstanding() {
                    let source = series.identity.source;
                    let kind = format!("{source} {}", value.reading.kind(index == 0));
                    let group = lost.entry(kind).or_insert_with_key(|kind| Group {
                        last_hop: format!(
                            "{source} served them; {} never stored their values",
                            self.terms.provider
                        ),
                        example: Some(clip(&format!(
                            "{} = {:?}",
                            series.describe(),
                            value.reading
                        ))),
                        ..Group::new(ItemOutcome::Lost, Signal::Metrics, kind)
                    });
                    group.count += 1;
                }
            }
        }
        for group in lost.into_values().chain(state.faults.groups()) {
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
