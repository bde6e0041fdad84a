//! The series that share a name, and which of them a stored record is.

use std::borrow::Cow;

use byoo_contract::Provider;
use byoo_contract::launch::Shape;
use byoo_contract::platform_metrics::Source;
use byoo_mocks::vendors::{Native, Record};
use byoo_wire::otlp::{Body, Item};
use indexmap::IndexMap;

use super::reading::{Expectations, Identity, Reading};
use super::series::{Presence, Series};
use super::violations::Violations;
use crate::translation::Difference;

pub struct MetricFamily {
    pub source: Source,
    exact_labels: Vec<&'static str>,
    /// By the values of those labels, so that a record is compared with only a few series.
    by_labels: IndexMap<Vec<Option<String>>, Vec<Series>>,
}

impl MetricFamily {
    pub fn new(source: Source, shape: Shape) -> Self {
        Self {
            source,
            exact_labels: Series::exact_labels(source, shape),
            by_labels: IndexMap::new(),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Series> {
        self.by_labels.values().flatten()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Series> {
        self.by_labels.values_mut().flatten()
    }

    /// Notes what the source serves now of one series, and says whether that series is new.
    pub fn offer(&mut self, identity: Identity, reading: Reading, expected: &Expectations) -> bool {
        let key = self.exact_labels.iter().map(|name| identity.label(name)).collect();
        let by_labels = self.by_labels.entry(key).or_default();
        let known = by_labels.iter().position(|series| series.identity == identity);
        let position = known.unwrap_or_else(|| {
            by_labels.push(Series::new(identity, expected));
            by_labels.len() - 1
        });
        by_labels[position].offer(reading, expected);
        known.is_none()
    }

    /// The series that `record` could be. One that is still served comes before one that is not.
    fn candidates(&mut self, record: &Record) -> Vec<&mut Series> {
        let value = |name: &&str| record.attribute(name).map(Cow::into_owned);
        let key: Vec<_> = self.exact_labels.iter().map(value).collect();
        let by_labels = self.by_labels.get_mut(&key).into_iter().flatten();
        let mut candidates: Vec<_> = by_labels.filter(|series| series.could_be(record)).collect();
        if candidates.iter().any(|series| series.presence == Presence::Served) {
            candidates.retain(|series| series.presence == Presence::Served);
        }
        candidates
    }

    /// Enters `record` with its series, or else in `violations`.
    pub fn store(&mut self, record: &Record, expected: &Expectations, violations: &mut Violations) {
        let source = self.source;
        let mut candidates = self.candidates(record);
        let stored_them = format!("{} stored them", expected.provider);
        let (field, last_hop, how) = match &mut candidates[..] {
            [] => return violations.neighbour(source, record),
            _ if is_stale_marker(record) => return,
            [series] if matches!(series.presence, Presence::Ended(end) if record.unix_nanos() > end) =>
            {
                let why = format!("{source} had stopped serving them");
                return violations.unexpected("ended-series", why, record);
            }
            // It has failed already, and looking for the nearest value is the slowest path.
            [series] if series.values.last().is_some_and(|value| value.is_altered) => return,
            [series] => {
                let Err(differences) = series.store(record, expected) else { return };
                // Azure has no stale marker, and the Collector sends 0 for one whenever a scrape
                // fails. That is a finding of its own, and the true value is still due.
                if expected.provider == Provider::AzureMonitor && record.value() == Some(0.0) {
                    let (kind, series) = ("stale-marker", series.describe());
                    return violations.altered(kind, "presence", &stored_them, series, "got 0");
                }
                let fields: Vec<_> =
                    differences.iter().map(|difference| difference.field.as_str()).collect();
                (fields.join(", "), stored_them, Difference::describe(&differences))
            }
            [first, second, ..] => {
                let labels = first.labels_unlike(second).join(", ");
                let how = format!("it differs from another series only in {labels}");
                ("identity".into(), format!("{stored_them} under one identity"), how)
            }
        };
        for series in candidates {
            if let Some(value) = series.values.last_mut() {
                value.is_altered = true;
            }
            violations.altered(source.as_str(), &field, &last_hop, series.describe(), &how);
        }
    }
}

/// A scraper sends one when a series ends, and when a scrape fails.
fn is_stale_marker(record: &Record) -> bool {
    match record {
        Record::Otlp(Item { body: Body::Point(stored), .. }) => stored.point.is_stale(),
        Record::Otlp(_) => false,
        Record::Native(native) => {
            native.fields.get("value").is_some_and(|value| value == Native::STALE)
        }
    }
}
