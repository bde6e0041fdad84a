//! Collects readings object by object, and writes them family by family.

use byoo_wire::exposition::{Format, Kind, Writer, format_number};
use indexmap::IndexMap;

/// Labels that are written in the order given.
pub type Labels<'a> = [(&'a str, &'a str)];

#[derive(Default)]
pub struct Page {
    families: IndexMap<&'static str, Writer>,
    timestamp_ms: Option<i64>,
}

impl Page {
    /// From here on, samples carry the present time.
    pub fn stamp(&mut self) {
        self.timestamp_ms = Some(jiff::Timestamp::now().as_millisecond());
    }

    pub fn gauge(&mut self, name: &'static str, labels: &Labels<'_>, value: f64) {
        self.put(name, Kind::Gauge, name, labels, value);
    }

    pub fn counter(&mut self, name: &'static str, labels: &Labels<'_>, value: f64) {
        self.put(name, Kind::Counter, name, labels, value);
    }

    pub fn histogram(&mut self, name: &'static str, bounds: &[f64], observed: &[f64]) {
        let mut put = |suffix, labels: &Labels<'_>, value| {
            self.put(name, Kind::Histogram, &format!("{name}_{suffix}"), labels, value);
        };
        for &bound in bounds.iter().chain(&[f64::INFINITY]) {
            let within = observed.iter().filter(|value| **value <= bound).count();
            put("bucket", &[("le", &format_number(bound).to_string())], within as f64);
        }
        put("sum", &[], observed.iter().fold(0.0, |sum, value| sum + value));
        put("count", &[], observed.len() as f64);
    }

    pub fn finish(self) -> String {
        self.families.into_values().map(Writer::finish).collect()
    }

    fn put(
        &mut self,
        family: &'static str,
        kind: Kind,
        name: &str,
        labels: &Labels<'_>,
        value: f64,
    ) {
        let writer = self.families.entry(family).or_insert_with(|| {
            let mut writer = Writer::new(Format::Prometheus);
            writer.family(family, kind, &format!("Simulated {}.", family.replace('_', " ")));
            writer
        });
        // VictoriaMetrics keeps twelve digits of a fraction, and values must survive it exactly.
        let scale = if value.abs() < 1e5 { 1e6 } else { 1.0 };
        let value = (value * scale).round() / scale;
        writer.sample_at(name, labels.iter().copied(), value, self.timestamp_ms);
    }
}

/// `labels` with `more` after them.
pub fn with<'a>(labels: &Labels<'a>, more: &Labels<'a>) -> Vec<(&'a str, &'a str)> {
    [labels, more].concat()
}
