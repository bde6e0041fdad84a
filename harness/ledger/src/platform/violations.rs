//! The scraped records that should not have arrived as they did, grouped by cause.

use std::collections::BTreeSet;

use byoo_contract::Signal;
use byoo_contract::platform_metrics::Source;
use byoo_mocks::vendors::Record;

use super::series::notation;
use crate::summary::{Group, ItemOutcome, clip};

/// Past this many groups, the rest are counted together.
const MOST_GROUPS: usize = 50;
/// Past this many series in one group, no more are counted.
const MOST_SERIES: usize = 10_000;

/// Each group, with the series in it.
#[derive(Default)]
pub struct Violations(Vec<(Group, BTreeSet<String>)>);

impl Violations {
    /// Notes a record that is none of the workload's series.
    pub fn neighbour(&mut self, source: Source, record: &Record) {
        let place =
            ["pod", "container"].into_iter().filter_map(|key| Some((key, record.attribute(key)?)));
        let why = format!("{source}'s series of {} are not the workload's", notation("", place));
        self.unexpected(super::NEIGHBOUR, why, record);
    }

    pub fn unexpected(&mut self, kind: &str, why: String, record: &Record) {
        let series = notation(record.metric_name().unwrap_or_default(), record.attributes());
        let group = Group::new(ItemOutcome::Unexpected, Signal::Metrics, kind);
        self.add(Group { last_hop: why, example: Some(clip(&series)), ..group }, series);
    }

    pub fn altered(&mut self, kind: &str, field: &str, last_hop: &str, series: String, how: &str) {
        let (field, example) = (Some(field.into()), Some(clip(&format!("{series}: {how}"))));
        let group = Group::new(ItemOutcome::Altered, Signal::Metrics, kind);
        self.add(Group { field, last_hop: last_hop.into(), example, ..group }, series);
    }

    fn add(&mut self, mut new: Group, series: String) {
        if self.0.len() >= MOST_GROUPS && self.position(&new).is_none() {
            (new.field, new.last_hop) = (None, "more series of other sorts".into());
        }
        match self.position(&new) {
            Some(index) if self.0[index].1.len() >= MOST_SERIES => {}
            Some(index) => drop(self.0[index].1.insert(series)),
            None => self.0.push((new, [series].into())),
        }
    }

    fn position(&self, group: &Group) -> Option<usize> {
        self.0.iter().position(|(known, _)| key(known) == key(group))
    }

    pub fn groups(&self) -> Vec<Group> {
        let counted = |(group, series): &(Group, BTreeSet<_>)| Group {
            count: series.len() as u64,
            ..group.clone()
        };
        let mut groups: Vec<_> = self.0.iter().map(counted).collect();
        groups.sort_by(|left, right| key(left).cmp(&key(right)));
        groups
    }
}

fn key(group: &Group) -> impl Ord {
    (group.outcome, &group.kind, &group.field, &group.last_hop)
}
