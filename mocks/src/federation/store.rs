//! One scrape of a whole cluster, indexed by label, that answers as VictoriaMetrics does.

use std::collections::HashMap;

use byoo_wire::exposition::{Format, Sample, Writer, parse};
use indexmap::IndexSet;
use promql_parser::label::{METRIC_NAME, MatchOp, Matcher};

use super::monitors::Scrape;
use super::{Monitors, QueryError, selector};
use crate::cluster::Cluster;

/// A sidecar repeats five queries. Past this many, the answers that are kept start over.
const MOST_REMEMBERED: usize = 64;

/// The position of a label's name or value among the store's words.
type Word = u32;

/// The series of a cluster at one revision.
pub struct Store {
    revision: u64,
    scraped_at_ms: i64,
    words: IndexSet<Box<str>>,
    series: Vec<Series>,
    by_label: HashMap<(Word, Word), Vec<u32>>,
    remembered: HashMap<String, Vec<u32>>,
}

struct Series {
    /// The name comes first.
    labels: Box<[(Word, Word)]>,
    value: f64,
}

impl Store {
    /// Reads every page that `monitors` select.
    pub fn scrape(cluster: &Cluster, monitors: Monitors) -> Self {
        let mut store = Self {
            revision: cluster.revision(),
            scraped_at_ms: jiff::Timestamp::now().as_millisecond(),
            words: IndexSet::new(),
            series: Vec::new(),
            by_label: HashMap::new(),
            remembered: HashMap::new(),
        };
        for scrape in monitors.scrapes(cluster) {
            let page = cluster.page(&scrape.target);
            let families = parse(&page, Format::Prometheus);
            let value = f64::from(u8::from(families.is_ok()));
            let up = Sample { name: "up".into(), value, ..Sample::default() };
            for sample in families.iter().flatten().flat_map(|family| &family.samples).chain([&up])
            {
                store.add(&scrape, sample);
            }
        }
        store
    }

    pub(super) fn revision(&self) -> u64 {
        self.revision
    }

    /// How many series there are.
    pub fn series_count(&self) -> usize {
        self.series.len()
    }

    /// The `/federate` page for these selectors. It has no types, and no order to rely on.
    pub fn federate(&mut self, selectors: &[&str]) -> Result<String, QueryError> {
        if selectors.is_empty() {
            return Err(QueryError::Refused("missing `match[]` arg".into()));
        }
        let mut chosen = Vec::<u32>::new();
        for selector in selectors {
            chosen.extend(self.select(selector)?);
        }
        chosen.sort_unstable();
        chosen.dedup();
        // Nothing has changed since the scrape, so one each second would have stored just this.
        let age = jiff::Timestamp::now().as_millisecond() - self.scraped_at_ms;
        let timestamp = Some(self.scraped_at_ms + age / 1000 * 1000);
        let mut page = Writer::new(Format::Prometheus);
        for series in chosen.into_iter().map(|index| &self.series[index as usize]) {
            let labels =
                series.labels[1..].iter().map(|&(name, value)| (self.text(name), self.text(value)));
            page.sample_at(self.text(series.labels[0].1), labels, series.value, timestamp);
        }
        Ok(page.finish())
    }

    fn select(&mut self, selector: &str) -> Result<&[u32], QueryError> {
        if !self.remembered.contains_key(selector) {
            if self.remembered.len() == MOST_REMEMBERED {
                self.remembered.clear();
            }
            let found = self.search(&selector::parse(selector)?);
            self.remembered.insert(selector.into(), found);
        }
        Ok(&self.remembered[selector])
    }

    /// Tests only the series that have the rarest of the labels that must be equal.
    fn search(&self, matchers: &[Matcher]) -> Vec<u32> {
        let having = |matcher: &Matcher| {
            let label = self.find(&matcher.name).zip(self.find(&matcher.value));
            label.and_then(|label| self.by_label.get(&label)).map_or(&[][..], Vec::as_slice)
        };
        let names: Vec<_> = matchers.iter().map(|matcher| self.find(&matcher.name)).collect();
        let is_selected = |index: &u32| {
            let labels = &self.series[*index as usize].labels;
            matchers.iter().zip(&names).all(|(matcher, name)| {
                let value = labels.iter().find(|label| Some(label.0) == *name);
                matcher.is_match(value.map_or("", |label| self.text(label.1)))
            })
        };
        let equalities = matchers
            .iter()
            .filter(|matcher| matcher.op == MatchOp::Equal && !matcher.value.is_empty());
        match equalities.map(having).min_by_key(|candidates| candidates.len()) {
            Some(candidates) => candidates.iter().copied().filter(is_selected).collect(),
            None => (0..self.series.len() as u32).filter(is_selected).collect(),
        }
    }

    fn add(&mut self, scrape: &Scrape, sample: &Sample<'_>) {
        if sample.value.is_nan() {
            return;
        }
        let mut labels = vec![(self.word(METRIC_NAME), self.word(&sample.name))];
        for (name, value) in scrape.labels() {
            if !scrape.honor_labels || sample.label(name).is_none() {
                labels.push((self.word(name), self.word(value)));
            }
        }
        for (name, value) in sample.labels.iter().filter(|(_, value)| !value.is_empty()) {
            let gives_way = !scrape.honor_labels && scrape.labels().any(|label| label.0 == name);
            let name =
                if gives_way { self.word(&format!("exported_{name}")) } else { self.word(name) };
            labels.push((name, self.word(value)));
        }
        for label in &labels {
            self.by_label.entry(*label).or_default().push(self.series.len() as u32);
        }
        self.series.push(Series { labels: labels.into(), value: sample.value });
    }

    fn word(&mut self, text: &str) -> Word {
        self.find(text).unwrap_or_else(|| self.words.insert_full(text.into()).0 as Word)
    }

    fn find(&self, text: &str) -> Option<Word> {
        self.words.get_index_of(text).map(|index| index as Word)
    }

    fn text(&self, word: Word) -> &str {
        &self.words[word as usize]
    }
}
