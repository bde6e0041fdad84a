//! Follows the series that a workload exposes. Each page is served once, so each sample must
//! arrive once.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use byoo_contract::Signal;
use byoo_mocks::vendors::Record;
use byoo_mocks::workloads::{Exposed, LINE_KEY};
use parking_lot::Mutex;
use roaring::RoaringBitmap as Ids;

use crate::changes::Changes;
use crate::progress::Progress;
use crate::summary::ItemOutcome::{Altered, Duplicated, Lost};
use crate::summary::{Group, LedgerSummary, clip};
use crate::tracker::{Destination, SeriesTracker};

const KIND: &str = "exposed-gauge";

/// Hands out a workload's pages, and follows their samples.
pub struct ExposedTracker {
    exposed: Exposed,
    changes: Changes,
    progress: Arc<Progress>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    has_begun: bool,
    /// How many samples have been served.
    served: u32,
    last_scrape: Option<Instant>,
    arrived: Ids,
    duplicated: Ids,
    /// By the first field that differs, with one of the records.
    altered: BTreeMap<String, (Ids, String)>,
}

impl ExposedTracker {
    /// A tracker whose pages are empty until it [begins](Self::begin).
    pub fn new(exposed: Exposed, changes: &Changes, progress: Arc<Progress>) -> Self {
        Self { exposed, changes: changes.clone(), progress, state: Mutex::default() }
    }

    /// Lets the next scrape find the first page.
    pub fn begin(&self) {
        self.state.lock().has_begun = true;
    }

    /// The page for a scrape that has just come.
    pub fn next_page(&self) -> String {
        let (now, series) = (Instant::now(), self.exposed.series());
        let (first, previous) = {
            let state = &mut *self.state.lock();
            let previous = state.last_scrape.replace(now);
            if !state.has_begun || state.served >= self.exposed.count() {
                return String::new();
            }
            state.served += series;
            (state.served - series, previous)
        };
        if let Some(latency) = self.progress.latency() {
            latency.due(Signal::Metrics, first, now);
            // The scraper sets the pace, so a page takes as long as its interval.
            latency.answered(now + previous.map_or(Duration::ZERO, |at| now - at));
        }
        self.progress.add(series.into(), 0);
        self.exposed.page_from(first)
    }

    fn identify(&self, record: &Record) -> Option<u32> {
        self.exposed.sample_at(record.attribute(LINE_KEY)?.parse().ok()?, record.unix_seconds())
    }

    fn first_difference(&self, id: u32, record: &Record) -> Option<String> {
        let served = self.exposed.item(id);
        let expected = Record::Otlp(self.changes.apply(served.clone())?);
        if record.metric_name() != expected.metric_name() {
            return Some("name".into());
        }
        if record.value() != expected.value() {
            return Some("value".into());
        }
        let labels = expected.attributes();
        let served = served.attributes().iter().map(|label| label.key.as_str());
        let mut keys = labels.iter().map(|label| label.0).chain(served);
        if let Some(key) = keys.find(|key| record.attribute(key) != expected.attribute(key)) {
            return Some(format!("attributes.{key}"));
        }
        // Other formats mix the scrape target's own labels in with the series'.
        matches!(record, Record::Otlp(item) if item.attributes().len() != labels.len())
            .then(|| "attributes".into())
    }
}

impl SeriesTracker for ExposedTracker {
    fn claim(&self, _: &Destination, record: &Record) -> bool {
        let Some(id) = self.identify(record) else { return false };
        let difference = self.first_difference(id, record);
        let state = &mut *self.state.lock();
        if id >= state.served {
            return false;
        }
        if let Some(field) = difference {
            let example = || (Ids::new(), clip(&record.to_json().to_string()));
            state.altered.entry(field).or_insert_with(example).0.insert(id);
        }
        if state.arrived.insert(id) {
            self.progress.add(0, 1);
            let latency = self.progress.latency();
            latency.inspect(|latency| latency.arrived(Signal::Metrics, id, Instant::now()));
        } else {
            state.duplicated.insert(id);
        }
        true
    }

    fn is_settled(&self) -> bool {
        self.state.lock().arrived.len() == u64::from(self.exposed.count())
    }

    fn close(&self, summary: &mut LedgerSummary) {
        let state = self.state.lock();
        let group =
            |outcome, ids, hop| Group::new(outcome, Signal::Metrics, KIND).holding(ids, hop);
        let missing = (0..state.served).collect::<Ids>() - &state.arrived;
        let unserved = (state.served..self.exposed.count()).collect();
        summary.add(group(Lost, missing, "scraped, and never stored"));
        summary.add(group(Lost, unserved, "their page was never scraped"));
        summary.add(group(Duplicated, state.duplicated.clone(), "stored more than once"));
        let mut intact = state.arrived.clone();
        for (field, (ids, example)) in &state.altered {
            intact -= ids;
            let (field, example) = (Some(field.clone()), Some(example.clone()));
            summary.add(Group { field, example, ..group(Altered, ids.clone(), "stored") });
        }
        summary.counts.attempted += u64::from(self.exposed.count());
        summary.counts.acknowledged += u64::from(self.exposed.count());
        summary.counts.delivered += intact.len();
    }
}
