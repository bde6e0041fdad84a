//! The scraped records that should not have arrived as they did, counted by sort.

use std::collections::{BTreeMap, BTreeSet};

use byoo_contract::Signal;
use byoo_contract::platform_metrics::Source;
use byoo_mocks::vendors::Record;

use super::series::notation;
use crate::{Group, ItemOutcome, clip};

/// Past this many sorts of bad record, the rest are counted together.
const MOST_SORTS: usize = 50;
/// Past this many series of one sort, no more are counted.
const MOST_SERIES: usize = 10_000;

/// An outcome, a kind, the fields that differ and the last hop.
type Sort = (ItemOutcome, String, Option<String>, String);

/// The series that met each sort of fault, and the first one's story.
#[derive(Default)]
pub struct Violations(BTreeMap<Sort, (BTreeSet<String>, String)>);

impl Violations {
    /// Notes a record that is none of the workload's series.
    pub fn neighbour(&mut self, source: Source, record: &Record) {
        let place =
            ["pod", "container"].into_iter().filter_map(|key| Some((key, record.attribute(key)?)));
        let why = format!("{source}'s series of {} are not the workload's", notation("", place));
        self.unexpected("neighbour", why, record);
    }

    pub fn unexpected(&mut self, kind: &str, why: String, record: &Record) {
        let series = notation(record.metric_name().unwrap_or_default(), record.attributes());
        self.note((ItemOutcome::Unexpected, kind.into(), None, why), series.clone(), series);
    }

    pub fn altered(&mut self, kind: &str, field: &str, last_hop: &str, series: String, how: &str) {
        let story = format!("{series}: {how}");
        self.note(
            (ItemOutcome::Altered, kind.into(), Some(field.into()), last_hop.into()),
            series,
            story,
        );
    }

    fn note(&mut self, mut sort: Sort, series: String, story: String) {
        if self.0.len() >= MOST_SORTS && !self.0.contains_key(&sort) {
            (sort.2, sort.3) = (None, "more series of other sorts".into());
        }
        let (all, _) = self.0.entry(sort).or_insert((BTreeSet::new(), story));
        if all.len() < MOST_SERIES {
            all.insert(series);
        }
    }

    pub fn groups(&self) -> impl Iterator<Item = Group> {
        self.0.iter().map(|((outcome, kind, field, last_hop), (series, example))| Group {
            field: field.clone(),
            count: series.len() as u64,
            last_hop: last_hop.clone(),
            example: Some(clip(example)),
            ..Group::new(*outcome, Signal::Metrics, kind)
        })
    }
}
