//! The `metric` check: a small query over what a vendor stored.

use std::collections::BTreeMap;

use byoo_contract::named_enum;
use byoo_ledger::StoredRecords;
use byoo_mocks::vendors::Record;
use byoo_record::{Finding, Outcome};
use byoo_wire::otlp::{Body, Item, Point};
use schemars::JsonSchema;
use serde::Deserialize;

use super::matched_nothing;

/// The series of one metric, under the names that the vendor stores. With no more than a name, at
/// least one must have arrived.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Metric {
    /// Its name. A trailing `*` stands for any ending.
    name: String,
    /// Looks only at series with these attributes. An empty value means that it is absent.
    #[serde(default, rename = "where")]
    having: BTreeMap<String, String>,
    /// Groups the series by this attribute. Those without it make the group `""`.
    by: Option<String>,
    /// How many series there are.
    series: Option<Amount>,
    /// The total of each series' newest value. A histogram's value is its sum.
    sum: Option<Amount>,
    /// The type of every point. Only providers that take OTLP keep it.
    #[serde(rename = "type")]
    kind: Option<Kind>,
}

/// One number, or with `by` one for each group.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number, or a number for each group")]
enum Amount {
    Total(f64),
    ByGroup(BTreeMap<String, f64>),
}

named_enum! {
    /// An OTLP metric's type.
    enum Kind {
        /// A gauge.
        Gauge = "gauge",
        /// A sum.
        Sum = "sum",
        /// A histogram with explicit buckets.
        Histogram = "histogram",
    }
}

type Measure = fn(&Record) -> f64;

fn point(record: &Record) -> Option<&Point> {
    let Record::Otlp(Item { body: Body::Point(it), .. }) = record else { return None };
    Some(&it.point)
}

fn kind(record: &Record) -> Option<Kind> {
    match point(record)? {
        Point::Gauge(_) => Some(Kind::Gauge),
        Point::Sum(_) => Some(Kind::Sum),
        Point::Histogram(_) => Some(Kind::Histogram),
        Point::ExponentialHistogram(_) | Point::Summary(_) => None,
    }
}

/// A stale marker has none.
fn value(record: &Record) -> Option<f64> {
    record.value().or_else(|| match (record, point(record)) {
        (Record::Native(native), _) => native.fields.get("sum")?.as_f64(),
        (_, Some(Point::Histogram(histogram))) => histogram.sum,
        _ => None,
    })
}

impl Metric {
    /// Whether a series that the check is about has been stored.
    pub fn selects(&self, record: &Record) -> bool {
        let is_named = |name: &str| {
            self.name.strip_suffix('*').map_or(name == self.name, |start| name.starts_with(start))
        };
        record.metric_name().is_some_and(is_named)
            && self
                .having
                .iter()
                .all(|(key, value)| record.attribute(key).unwrap_or_default() == *value)
            && value(record).is_some()
    }

    /// Whether it needs some series to arrive.
    pub fn wants_series(&self) -> bool {
        self.series != Some(Amount::Total(0.0))
    }

    pub fn judge(&self, kept: &StoredRecords) -> Vec<Finding> {
        let mut records: Vec<_> =
            kept.records.iter().map(|it| &it.1).filter(|it| self.selects(it)).collect();
        if kept.records.is_empty() || (records.is_empty() && self.wants_series()) {
            let findings = matched_nothing(&format!("no such series of {} was stored", self.name));
            return findings.into_iter().map(|finding| finding.of_kind(&self.name)).collect();
        }
        records.sort_by_key(|record| record.unix_nanos());
        let newest: BTreeMap<_, _> = records
            .iter()
            .map(|&it| {
                let mut attributes = it.attributes();
                attributes.sort();
                ((it.metric_name(), it.attribute("service.name"), attributes), it)
            })
            .collect();
        let finding = |field: &str, message| Finding {
            field: Some(field.into()),
            ..Finding::new(Outcome::Metric, message).of_kind(&self.name)
        };

        let mut findings = Vec::new();
        let measures: [(_, _, Measure); 2] = [
            ("series", &self.series, |_| 1.0),
            ("sum", &self.sum, |it| value(it).unwrap_or_default()),
        ];
        for (field, wanted, measure) in measures {
            let found = self.total(newest.values().copied(), measure);
            if wanted.as_ref().is_some_and(|wanted| *wanted != found) {
                let found = match found {
                    Amount::Total(total) => total.to_string(),
                    Amount::ByGroup(groups) => format!("{groups:?}"),
                };
                findings.push(finding(field, format!("`{field}` of {} is {found}", self.name)));
            }
        }
        if let Some(other) =
            records.iter().map(|it| kind(it)).find(|it| self.kind.is_some() && *it != self.kind)
        {
            let found = other.map_or("none of these", Kind::as_str);
            findings.push(finding("type", format!("the type of {} is {found}", self.name)));
        }
        findings
    }

    fn total<'a>(&self, series: impl Iterator<Item = &'a Record>, measure: Measure) -> Amount {
        let Some(key) = &self.by else {
            return Amount::Total(series.map(measure).fold(0.0, |sum, it| sum + it));
        };
        let mut groups = BTreeMap::new();
        for record in series {
            *groups.entry(record.attribute(key).unwrap_or_default().into_owned()).or_default() +=
                measure(record);
        }
        Amount::ByGroup(groups)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use byoo_contract::Provider;
    use byoo_input::{Source, parse};
    use byoo_ledger::Destination;
    use byoo_mocks::workloads::stream_sessions;

    use super::*;

    fn messages(check: &str) -> Vec<String> {
        let address = Arc::new(Destination {
            name: "a".into(),
            provider: Provider::GrafanaCloud,
            signals: Vec::new(),
        });
        let records = stream_sessions(4, 1)
            .unwrap()
            .into_iter()
            .map(|it| (address.clone(), Record::Otlp(it)));
        let check: Metric = parse(&Source::new("check", check)).unwrap();
        let findings =
            check.judge(&StoredRecords { records: records.collect(), overflowed: false });
        findings.into_iter().map(|finding| finding.message).collect()
    }

    #[test]
    fn a_wrong_total_group_or_type_is_reported_with_what_was_found() {
        assert!(
            messages("{ name: sessions.duration, series: 3, sum: 360, type: histogram }")
                .is_empty()
        );
        assert_eq!(messages("{ name: sessions.*, series: 1 }"), ["`series` of sessions.* is 14"]);
        assert_eq!(
            messages("{ name: sessions.end.count, type: gauge }"),
            ["the type of sessions.end.count is sum"]
        );
        assert_eq!(
            messages("{ name: sessions.active.count, by: session_app, sum: { usd-composer: 1 } }"),
            [r#"`sum` of sessions.active.count is {"": 1.0}"#]
        );
    }

    #[test]
    fn finding_nothing_fails_unless_that_is_the_point() {
        assert_eq!(messages("{ name: sessions.duration, where: { session.app: other } }").len(), 1);
        assert!(messages("{ name: sessions.other, series: 0 }").is_empty());
    }
}
