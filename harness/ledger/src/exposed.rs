//! The book of the series that a workload exposes. Each page is served once, so each sample must
//! arrive once.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use byoo_contract::Signal;
use byoo_mocks::vendors::Record;
use byoo_mocks::workloads::{Exposed, LINE_KEY, Sample};
use indexmap::IndexMap;
use parking_lot::Mutex;
use roaring::RoaringBitmap as Ids;

use super::{
    Changes, Destination, Group, ItemOutcome, LedgerSummary, Progress, SeriesTracker, clip,
};

const KIND: &str = "exposed-gauge";

/// Hands out a workload's pages, and follows their samples.
pub struct ExposedTracker {
    exposed: Exposed,
    /// The attributes that the config is meant to add.
    added: IndexMap<String, String>,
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
    /// A book whose pages are empty until it [begins](Self::begin).
    pub fn new(exposed: Exposed, changes: &Changes, progress: Arc<Progress>) -> Self {
        let edits = &changes.attributes;
        let added = edits.insert.clone().into_iter().chain(edits.upsert.clone()).collect();
        Self { exposed, added, progress, state: Mutex::default() }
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
        if let Some(stopwatch) = self.progress.stopwatch() {
            stopwatch.due(Signal::Metrics, first, now);
            // The scraper sets the pace, so a page takes as long as its interval.
            stopwatch.answered(now + previous.map_or(Duration::ZERO, |at| now - at));
        }
        self.progress.add(series.into(), 0);
        self.exposed.page_from(first)
    }

    fn identify(&self, record: &Record) -> Option<u32> {
        self.exposed.sample_at(record.attribute(LINE_KEY)?.parse().ok()?, record.unix_seconds())
    }

    fn first_difference(&self, id: u32, record: &Record) -> Option<String> {
        let Sample { name, labels, value } = self.exposed.sample(id);
        if record.metric_name() != Some(name) {
            return Some("name".into());
        }
        if record.value() != Some(value) {
            return Some("value".into());
        }
        let added = self.added.iter().map(|(key, value)| (key.as_str(), value.as_str()));
        let mut wanted = labels.into_iter().chain(added);
        if let Some((key, _)) = wanted.find(|it| record.attribute(it.0).as_deref() != Some(it.1)) {
            return Some(format!("attributes.{key}"));
        }
        // Other formats mix the scrape target's own labels in with the series'.
        let count = 1 + labels.len() + self.added.len();
        matches!(record, Record::Otlp(item) if item.attributes().len() != count)
            .then(|| "attributes".into())
    }
}

impl SeriesTracker for ExposedTracker {
    fn claim(&self, _: &Destination, record: &Record) -> bool {
        let Some(id) = self.identify(record) else {
            return record.metric_name().is_some_and(|name| name.starts_with("scrape_"));
        };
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
            self.progress.stopwatch().inspect(|it| it.arrived(Signal::Metrics, id, Instant::now()));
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
        let group = |outcome, ids: Ids, last_hop: &str| Group {
            count: ids.len(),
            ids,
            last_hop: last_hop.into(),
            ..Group::new(outcome, Signal::Metrics, KIND)
        };
        let served: Ids = (0..state.served).collect();
        let unserved = (state.served..self.exposed.count()).collect();
        let mut groups = vec![
            group(ItemOutcome::Lost, served - &state.arrived, "scraped, and never stored"),
            group(ItemOutcome::Lost, unserved, "their page was never scraped"),
            group(ItemOutcome::Duplicated, state.duplicated.clone(), "stored more than once"),
        ];
        let mut intact = state.arrived.clone();
        for (field, (ids, example)) in &state.altered {
            intact -= ids;
            let (field, example) = (Some(field.clone()), Some(example.clone()));
            groups.push(Group {
                field,
                example,
                ..group(ItemOutcome::Altered, ids.clone(), "stored")
            });
        }
        summary.counts.attempted += u64::from(self.exposed.count());
        summary.counts.acknowledged += u64::from(self.exposed.count());
        summary.counts.delivered += intact.len();
        groups.into_iter().filter(|it| it.count > 0).for_each(|it| summary.add(it));
    }
}
