//! The `metric` check: a small query over what a vendor stored.

use std::collections::{BTreeMap, BTreeSet};

use byoo_mocks::vendors::Record;
use byoo_record::{Finding, Outcome};
use byoo_scenario::check::{Amount, Metric, MetricType};
use byoo_wire::otlp::{Body, Item, Point};

type Measure = fn(&Record) -> f64;

fn point(record: &Record) -> Option<&Point> {
    let Record::Otlp(Item { body: Body::Point(it), .. }) = record else { return None };
    Some(&it.point)
}

fn kind(record: &Record) -> Option<MetricType> {
    match point(record)? {
        Point::Gauge(_) => Some(MetricType::Gauge),
        Point::Sum(_) => Some(MetricType::Sum),
        Point::Histogram(_) => Some(MetricType::Histogram),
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

/// What tells one series from another.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct SeriesKey {
    name: Option<String>,
    service: Option<String>,
    attributes: Vec<(String, String)>,
}

/// What one check has seen: the newest point of each series that it is about.
#[derive(Debug, Default)]
pub struct MetricTally {
    has_seen_any_record: bool,
    newest: BTreeMap<SeriesKey, Record>,
    types: BTreeSet<Option<MetricType>>,
}

fn selects(check: &Metric, record: &Record) -> bool {
    let is_named = |name: &str| {
        check.name.strip_suffix('*').map_or(name == check.name, |start| name.starts_with(start))
    };
    record.metric_name().is_some_and(is_named)
        && check
            .having
            .iter()
            .all(|(key, value)| record.attribute(key).unwrap_or_default() == *value)
        && value(record).is_some()
}

impl MetricTally {
    pub fn add(&mut self, check: &Metric, record: &Record) {
        self.has_seen_any_record = true;
        if !selects(check, record) {
            return;
        }
        let owned = record.attributes().into_iter().map(|(key, text)| (key.into(), text.into()));
        let mut attributes: Vec<_> = owned.collect();
        attributes.sort();
        let name = record.metric_name().map(Into::into);
        let key = SeriesKey {
            name,
            service: record.attribute("service.name").map(Into::into),
            attributes,
        };
        if self.newest.get(&key).is_none_or(|known| known.unix_nanos() <= record.unix_nanos()) {
            self.newest.insert(key, record.clone());
        }
        self.types.insert(kind(record));
    }

    /// Whether the check needs some series to arrive, and none has.
    pub fn awaits_series(&self, check: &Metric) -> bool {
        self.newest.is_empty() && check.series != Some(Amount::Total(0.0))
    }

    pub fn judge(&self, check: &Metric) -> Vec<Finding> {
        if !self.has_seen_any_record || self.awaits_series(check) {
            let what = format!("no such series of {} was stored", check.name);
            return vec![Finding::matched_nothing(&what).of_kind(&check.name)];
        }
        let finding = |field: &str, message| Finding {
            field: Some(field.into()),
            ..Finding::new(Outcome::Metric, message).of_kind(&check.name)
        };

        let mut findings = Vec::new();
        let measures: [(_, _, Measure); 2] = [
            ("series", &check.series, |_| 1.0),
            ("sum", &check.sum, |series| value(series).unwrap_or_default()),
        ];
        for (field, wanted, measure) in measures {
            let found = total(check, self.newest.values(), measure);
            if wanted.as_ref().is_some_and(|wanted| *wanted != found) {
                let found = match found {
                    Amount::Total(total) => total.to_string(),
                    Amount::ByGroup(groups) => format!("{groups:?}"),
                };
                findings.push(finding(field, format!("`{field}` of {} is {found}", check.name)));
            }
        }
        if let Some(other) =
            self.types.iter().find(|&&found| check.kind.is_some() && found != check.kind)
        {
            let found = other.map_or("none of these", MetricType::as_str);
            findings.push(finding("type", format!("the type of {} is {found}", check.name)));
        }
        findings
    }
}

fn total<'a>(check: &Metric, series: impl Iterator<Item = &'a Record>, measure: Measure) -> Amount {
    let Some(key) = &check.by else {
        return Amount::Total(series.map(measure).fold(0.0, |sum, it| sum + it));
    };
    let mut groups = BTreeMap::new();
    for record in series {
        *groups.entry(record.attribute(key).unwrap_or_default().into_owned()).or_default() +=
            measure(record);
    }
    Amount::ByGroup(groups)
}

#[cfg(test)]
mod tests {
    use byoo_input::{Source, parse};
    use byoo_mocks::workloads::stream_sessions;

    use super::*;

    fn messages(check: &str) -> Vec<String> {
        let (check, mut tally) =
            (parse(&Source::new("check", check)).unwrap(), MetricTally::default());
        for point in stream_sessions(4, 1).unwrap() {
            tally.add(&check, &Record::Otlp(point));
        }
        tally.judge(&check).into_iter().map(|finding| finding.message).collect()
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
