//! The counters, gauges and histograms that components keep.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use byoo_wire::exposition::{Kind, Writer};
use parking_lot::Mutex;

/// A count, or the level of a gauge.
#[derive(Debug, Clone, Default)]
pub struct Counter(Arc<AtomicU64>);

impl Counter {
    /// Raises it.
    pub fn add(&self, amount: usize) {
        self.0.fetch_add(amount as u64, Relaxed);
    }

    /// Lowers a gauge.
    pub fn subtract(&self, amount: usize) {
        self.0.fetch_sub(amount as u64, Relaxed);
    }

    /// Its value.
    pub fn get(&self) -> usize {
        self.0.load(Relaxed) as usize
    }
}

/// Counts of observations up to each of some bounds.
pub struct Histogram {
    buckets: Vec<(u64, Counter)>,
    sum: Counter,
}

impl Histogram {
    /// Records one observation.
    pub fn observe(&self, value: usize) {
        self.sum.add(value);
        self.buckets
            .iter()
            .filter(|bucket| value as u64 <= bucket.0)
            .for_each(|bucket| bucket.1.add(1));
    }
}

type Labels = Vec<(&'static str, String)>;

struct Family {
    kind: Kind,
    help: &'static str,
    /// Each sample's suffix and labels, in order of creation.
    samples: Vec<(&'static str, Labels, Counter)>,
}

/// Makes metrics that have a component's labels. The same name and labels give the same metric.
#[derive(Clone, Default)]
pub struct Meter {
    families: Arc<Mutex<BTreeMap<String, Family>>>,
    labels: Labels,
}

impl Meter {
    /// A meter with one more label.
    #[must_use]
    pub fn with(&self, name: &'static str, value: impl Into<String>) -> Self {
        let mut meter = self.clone();
        meter.labels.push((name, value.into()));
        meter
    }

    /// A meter whose last label has another name.
    #[must_use]
    pub fn relabelled(&self, name: &'static str) -> Self {
        let mut meter = self.clone();
        if let Some(last) = meter.labels.last_mut() {
            last.0 = name;
        }
        meter
    }

    /// A number that only rises.
    pub fn counter(&self, name: &str, help: &'static str) -> Counter {
        self.sample(name, Kind::Counter, help, "")
    }

    /// A number that rises and falls.
    pub fn gauge(&self, name: &str, help: &'static str) -> Counter {
        self.sample(name, Kind::Gauge, help, "")
    }

    /// A histogram with these upper bounds.
    pub fn histogram(&self, name: &str, help: &'static str, bounds: &[u64]) -> Histogram {
        let sample = |meter: &Self, suffix| meter.sample(name, Kind::Histogram, help, suffix);
        let bucket = |bound: &u64| (*bound, sample(&self.with("le", bound.to_string()), "_bucket"));
        let mut buckets: Vec<_> = bounds.iter().map(bucket).collect();
        buckets.push((u64::MAX, sample(&self.with("le", "+Inf"), "_bucket")));
        let sum = sample(self, "_sum");
        buckets.push((u64::MAX, sample(self, "_count")));
        Histogram { buckets, sum }
    }

    fn sample(&self, name: &str, kind: Kind, help: &'static str, suffix: &'static str) -> Counter {
        let mut families = self.families.lock();
        let family = families.entry(name.into());
        let samples = &mut family.or_insert(Family { kind, help, samples: Vec::new() }).samples;
        if let Some(known) =
            samples.iter().find(|sample| sample.0 == suffix && sample.1 == self.labels)
        {
            return known.2.clone();
        }
        let counter = Counter::default();
        samples.push((suffix, self.labels.clone(), counter.clone()));
        counter
    }

    pub(super) fn write(&self, page: &mut Writer) {
        for (name, family) in &*self.families.lock() {
            page.family(name, family.kind, family.help);
            for (suffix, labels, counter) in &family.samples {
                let labels = labels.iter().map(|(name, value)| (name, value));
                page.sample(&format!("{name}{suffix}"), labels, counter.get() as f64);
            }
        }
    }
}
