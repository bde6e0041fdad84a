//! Remembers a target's series between scrapes: what relabelling made of each, and which ended.

use std::collections::HashSet;
use std::hash::BuildHasher;
use std::sync::Arc;

use byoo_wire::exposition::{Exemplar, Family, Sample};
use foldhash::quality::{FixedState, RandomState};
use indexmap::IndexMap;

use super::relabel::{self, Rule};
use super::series::{Metrics, Series};
use super::target::Target;

/// One series at one time.
#[derive(Clone, Copy)]
pub(super) struct Reading<'a> {
    pub series: &'a Series,
    pub unix_ms: i64,
    /// `None` marks the end of the series.
    pub value: Option<f64>,
    pub exemplar: Option<&'a Exemplar<'a>>,
}

/// How samples get their labels and times.
#[derive(Clone, Copy, Default)]
pub(super) struct Policy<'a> {
    pub rules: &'a [Rule],
    pub honor_labels: bool,
    pub honor_timestamps: bool,
}

struct Entry {
    /// `None` if relabelling drops it.
    series: Option<Series>,
    /// The last page that had it.
    seen: u64,
    /// Whether its absence ends it. A series that brings its own timestamps gets no end marker.
    tracked: bool,
}

#[derive(Default)]
pub(super) struct Cache {
    entries: IndexMap<Box<[u8]>, Entry, RandomState>,
    metrics: Metrics,
    /// Counts pages.
    page: u64,
}

/// One page, as far as it has been read.
#[derive(Default)]
pub(super) struct Admitted<'a> {
    /// The samples that relabelling keeps.
    pub kept: Vec<Kept<'a>>,
    /// How many samples it has.
    pub scraped: usize,
    /// How many of those kept are of new series.
    pub added: usize,
    /// Where the next sample's entry probably is.
    expected: usize,
    key: Vec<u8>,
}

/// What a sample says, without the labels that its entry stands for.
pub(super) struct Kept<'a> {
    position: usize,
    value: f64,
    timestamp_ms: Option<i64>,
    exemplar: Option<Box<Exemplar<'a>>>,
}

impl Cache {
    /// Starts a page. Every series is absent from it until it is admitted.
    pub fn turn_page<'a>(&mut self) -> Admitted<'a> {
        self.page += 1;
        Admitted { kept: Vec::with_capacity(self.entries.len()), ..Admitted::default() }
    }

    /// Looks up a sample, and relabels it if its series is new.
    pub fn admit<'a>(
        &mut self,
        page: &mut Admitted<'a>,
        family: &Family,
        sample: Sample<'a>,
        target: &Target,
        policy: Policy,
    ) {
        let Admitted { kept, scraped, added, expected, key } = page;
        write_key(key, family, &sample);
        // A page seldom changes its order, so the next entry saves hashing the key.
        let is_next = self.entries.get_index(*expected).is_some_and(|(it, _)| **it == **key);
        let known = if is_next { Some(*expected) } else { self.entries.get_index_of(&**key) };
        let position = known.unwrap_or_else(|| {
            let series = self.relabel(family, &sample, target, policy);
            *added += usize::from(series.is_some());
            let entry = Entry { series, seen: 0, tracked: false };
            self.entries.insert_full(key.as_slice().into(), entry).0
        });
        *expected = position + 1;
        *scraped += 1;

        let entry = &mut self.entries[position];
        let timestamp_ms = sample.timestamp_ms.filter(|_| policy.honor_timestamps);
        let repeated = entry.seen == self.page && timestamp_ms.is_none();
        entry.seen = self.page;
        if entry.series.is_some() && !repeated {
            kept.push(Kept {
                position,
                value: sample.value,
                timestamp_ms,
                exemplar: sample.exemplar,
            });
        }
    }

    fn relabel(
        &mut self,
        family: &Family,
        sample: &Sample,
        target: &Target,
        policy: Policy,
    ) -> Option<Series> {
        let labels = relabel::apply(policy.rules, target.label(sample, policy.honor_labels))?;
        Series::new(family, sample, labels, target, &mut self.metrics)
            .inspect_err(|reason| tracing::warn!(metric = &*sample.name, reason, "Series dropped"))
            .ok()
    }

    /// The readings of the page that was admitted last, and an end for each series that it lacks.
    pub fn readings<'a>(&'a mut self, kept: &'a [Kept<'a>], now_ms: i64) -> Vec<Reading<'a>> {
        for sample in kept {
            self.entries[sample.position].tracked = sample.timestamp_ms.is_none();
        }
        let (entries, page) = (&self.entries, self.page);
        let read = |sample: &'a Kept| {
            Some(Reading {
                series: entries[sample.position].series.as_ref()?,
                unix_ms: sample.timestamp_ms.unwrap_or(now_ms),
                value: Some(sample.value),
                exemplar: sample.exemplar.as_deref(),
            })
        };
        // With room for the scrape's own report.
        let mut readings = Vec::with_capacity(kept.len() + 8);
        readings.extend(kept.iter().filter_map(read));

        let gone = entries.values().filter(|entry| entry.tracked && entry.seen != page);
        let mut gone: Vec<_> = gone.filter_map(|entry| entry.series.as_ref()).collect();
        if !gone.is_empty() {
            // Relabelling can give a series' identity to its successor, which has not ended.
            let identity = |one: &'a Series| (Arc::as_ptr(&one.metric), &*one.attributes);
            let live: HashSet<_> =
                readings.iter().map(|reading| identity(reading.series)).collect();
            gone.retain(|series| !live.contains(&identity(series)));
        }
        let end = |series| Reading { series, unix_ms: now_ms, value: None, exemplar: None };
        readings.extend(gone.into_iter().map(end));
        readings
    }

    /// Forgets the series that the last page lacked.
    pub fn sweep(&mut self) {
        self.entries.retain(|_, entry| entry.seen == self.page);
        self.metrics.forget_unused();
    }
}

/// Spells out which series `sample` is of. No UTF-8 text holds the separator.
fn write_key(key: &mut Vec<u8>, family: &Family, sample: &Sample) {
    let metadata = FixedState::default().hash_one((family.kind, &family.help, &family.unit));
    key.clear();
    key.extend_from_slice(&metadata.to_le_bytes());
    key.extend_from_slice(sample.name.as_bytes());
    for (name, value) in &sample.labels {
        for text in [name, value] {
            key.push(0xff);
            key.extend_from_slice(text.as_bytes());
        }
    }
}
