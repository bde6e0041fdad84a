//! The book of scraped series. What belongs in it comes from the cluster model, and never from the
//! selectors under test.

mod diagnosis;
mod reading;
mod series;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Debug;
use std::time::{SystemTime, UNIX_EPOCH};

use byoo_contract::launch::{Backend, Shape};
use byoo_contract::platform_metrics::Source;
use byoo_contract::{Provider, Signal};
use byoo_mocks::cluster::OwnSeries;
use byoo_mocks::vendors::{Native, Record};
use byoo_wire::otlp::{Body, Item};
use parking_lot::Mutex;

pub use self::diagnosis::{Cause, Diagnosis, diagnose};
use self::series::{Life, Series};
use super::{Address, Book, Changes, Group, Outcome, Statement, clip};

/// Past this many sorts of bad record, the rest are counted together.
const MOST_SORTS: usize = 50;
/// Past this many series of one sort, no more are counted.
const MOST_SERIES: usize = 10_000;

/// What a book holds a sidecar to.
pub struct Terms {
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
pub struct PlatformBook {
    terms: Terms,
    sources_by_name: HashMap<&'static str, Source>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    by_name: HashMap<String, Vec<Series>>,
    sources: BTreeMap<Source, SourceReport>,
    /// The values of `up` that have arrived since the last change.
    fresh_up: BTreeSet<(Source, u8)>,
    /// The series that met each sort of fault, and the first one's story.
    faults: BTreeMap<Sort, (BTreeSet<String>, String)>,
}

/// An outcome, a kind, the fields that differ and the last hop.
type Sort = (Outcome, String, Option<String>, String);

impl PlatformBook {
    /// An empty book.
    pub fn new(terms: Terms) -> Self {
        let names = |&source: &Source| {
            source.names(terms.shape).into_iter().map(move |name| (name, source))
        };
        let sources_by_name = Source::ALL.iter().flat_map(names).collect();
        Self { terms, sources_by_name, state: Mutex::default() }
    }

    /// Notes what the exporters serve from now on. Any other series has ended.
    pub fn offer(&self, offered: &[OwnSeries]) {
        let state = &mut *self.state.lock();
        for series in state.by_name.values_mut().flatten().filter(|it| it.life == Life::Served) {
            series.life = Life::Ending;
        }
        for (identity, reading) in reading::readings(offered, &self.terms) {
            let namesakes = state.by_name.entry(identity.name.clone()).or_default();
            let position =
                namesakes.iter().position(|it| it.identity == identity).unwrap_or_else(|| {
                    state.sources.entry(identity.source).or_default().offered += 1;
                    namesakes.push(Series::new(identity, &self.terms));
                    namesakes.len() - 1
                });
            namesakes[position].offer(reading, &self.terms);
        }
    }

    /// Notes that what `source` offers can be read as of `now`, or what keeps it from the sidecar.
    pub fn publish(&self, source: Source, obstacle: Option<Diagnosis>, now: SystemTime) {
        let state = &mut *self.state.lock();
        let now = now.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as u64;
        for series in state.by_name.values_mut().flatten().filter(|it| it.identity.source == source)
        {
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
            let mut own = state
                .by_name
                .values()
                .flatten()
                .filter(|it| it.identity.source == *source)
                .peekable();
            let has_arrived =
                |it: &Series| it.values.last().is_some_and(series::Value::is_delivered);
            report.obstacle.take_if(|it| {
                it.cause != Cause::Unreachable && own.peek().is_some() && own.all(has_arrived)
            });
        }
        sources
    }
}

impl Book for PlatformBook {
    fn claim(&self, _: &Address, record: &Record) -> bool {
        let Some(name) = record.metric_name() else { return false };
        let job = ["service.name", "job", "service"]
            .iter()
            .find_map(|key| record.attribute(key)?.parse().ok());
        let state = &mut *self.state.lock();
        let stem =
            ["_bucket", "_sum", "_count"].iter().find_map(|suffix| name.strip_suffix(suffix));
        let known = [Some(name), stem]
            .into_iter()
            .flatten()
            .find_map(|name| state.by_name.get_key_value(name));
        let known =
            known.and_then(|(name, series)| Some((name.clone(), series.first()?.identity.source)));
        let listed =
            known.as_ref().map(|it| it.1).or_else(|| self.sources_by_name.get(name).copied());
        let Some(source) = listed.or(job) else { return false };

        let report = state.sources.entry(source).or_default();
        if report.obstacle.as_ref().is_some_and(|it| it.cause == Cause::FederationOff) {
            state.unexpected(
                "federation-off",
                format!("{source} was read, though federation is off"),
                record,
            );
        } else if name == "up" {
            let up = record.value().map(|value| value as u8);
            report.up.extend(up);
            state.fresh_up.extend(up.map(|up| (source, up)));
        } else if listed.is_none() {
            state.unexpected("not-allowed", format!("{source}'s allow-list has no {name}"), record);
        } else {
            state.store(
                source,
                known.map(|it| it.0).unwrap_or_default().as_str(),
                record,
                &self.terms,
            );
        }
        true
    }

    fn is_settled(&self) -> bool {
        let state = self.state.lock();
        let mut values = state.by_name.values().flatten().flat_map(|series| &series.values);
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

    fn close(&self, statement: &mut Statement) {
        let state = self.state.lock();
        let mut lost = BTreeMap::new();
        let mut all: Vec<_> =
            state.by_name.values().flatten().filter(|_| self.terms.is_watched).collect();
        all.sort_by_key(|series| &series.identity.name);
        for series in all {
            for (index, value) in series.values.iter().enumerate().filter(|it| it.1.is_due) {
                let counts = &mut statement.counts;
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
                        ..Group::new(Outcome::Lost, Signal::Metrics, kind)
                    });
                    group.count += 1;
                }
            }
        }
        for group in lost.into_values() {
            statement.add(group);
        }
        for ((outcome, kind, field, last_hop), (series, example)) in &state.faults {
            statement.add(Group {
                field: field.clone(),
                count: series.len() as u64,
                last_hop: last_hop.clone(),
                example: Some(clip(example)),
                ..Group::new(*outcome, Signal::Metrics, kind)
            });
        }
    }
}

impl State {
    fn store(&mut self, source: Source, name: &str, record: &Record, terms: &Terms) {
        let namesakes = self.by_name.get_mut(name).into_iter().flatten();
        let mut candidates: Vec<_> = namesakes.filter(|series| series.could_be(record)).collect();
        if candidates.iter().any(|it| it.life == Life::Served) {
            candidates.retain(|it| it.life == Life::Served);
        }
        let stored_them = format!("{} stored them", terms.provider);
        let (field, last_hop, story) = match &mut candidates[..] {
            [] => {
                let place = ["pod", "container"]
                    .into_iter()
                    .filter_map(|key| Some((key, record.attribute(key)?)));
                let why =
                    format!("{source}'s series of {} are not the workload's", notation("", place));
                return self.unexpected("neighbour", why, record);
            }
            _ if is_stale_marker(record) => return,
            [series] if matches!(series.life, Life::Ended(end) if record.unix_nanos() > end) => {
                return self.unexpected(
                    "ended-series",
                    format!("{source} had stopped serving them"),
                    record,
                );
            }
            // It has failed already, and looking for the nearest value is the slowest path.
            [series] if series.values.last().is_some_and(|it| it.is_altered) => return,
            [series] => {
                let Err(differences) = series.store(record, terms) else { return };
                // Azure has no stale marker, and the Collector sends 0 for one whenever a scrape
                // fails. That is a fault of its own, and the true value is still due.
                if terms.provider == Provider::AzureMonitor && record.value() == Some(0.0) {
                    let (series, field) = (series.describe(), Some("presence".into()));
                    let sort = (Outcome::Altered, "stale-marker".into(), field, stored_them);
                    return self.note(sort, series.clone(), format!("{series}: got 0"));
                }
                let fields: Vec<_> = differences.iter().map(|it| it.field.as_str()).collect();
                let each = differences
                    .iter()
                    .map(|it| format!("{}: expected {}, got {}", it.field, it.expected, it.actual));
                (fields.join(", "), stored_them, each.collect::<Vec<_>>().join("; "))
            }
            [first, second, ..] => {
                let story = format!(
                    "it differs from another series only in {}",
                    first.labels_unlike(second).join(", ")
                );
                ("identity".into(), format!("{stored_them} under one identity"), story)
            }
        };
        let described: Vec<_> = candidates.iter().map(|series| series.describe()).collect();
        candidates
            .iter_mut()
            .filter_map(|it| it.values.last_mut())
            .for_each(|value| value.is_altered = true);
        for series in described {
            let story = format!("{series}: {story}");
            self.note(
                (Outcome::Altered, source.to_string(), Some(field.clone()), last_hop.clone()),
                series,
                story,
            );
        }
    }

    fn unexpected(&mut self, kind: &str, why: String, record: &Record) {
        let series = notation(record.metric_name().unwrap_or_default(), record.attributes());
        self.note((Outcome::Unexpected, kind.into(), None, why), series.clone(), series);
    }

    fn note(&mut self, mut sort: Sort, series: String, story: String) {
        if self.faults.len() >= MOST_SORTS && !self.faults.contains_key(&sort) {
            (sort.2, sort.3) = (None, "more series of other sorts".into());
        }
        let (all, _) = self.faults.entry(sort).or_insert((BTreeSet::new(), story));
        if all.len() < MOST_SERIES {
            all.insert(series);
        }
    }
}

/// A scraper sends one when a series ends, and when a scrape fails.
fn is_stale_marker(record: &Record) -> bool {
    match record {
        Record::Otlp(Item { body: Body::Point(it), .. }) => it.point.is_stale(),
        Record::Otlp(_) => false,
        Record::Native(native) => native.fields.get("value").is_some_and(|it| it == Native::STALE),
    }
}

fn notation<'a>(name: &str, labels: impl IntoIterator<Item = (&'a str, impl Debug)>) -> String {
    let labels: Vec<_> =
        labels.into_iter().map(|(key, value)| format!("{key}={value:?}")).collect();
    format!("{name}{{{}}}", labels.join(", "))
}
