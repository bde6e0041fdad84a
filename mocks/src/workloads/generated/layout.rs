//! How the ids of points are laid out over series and seconds.

use std::borrow::Cow;
use std::sync::Arc;

use byoo_contract::Signal;
use byoo_wire::otlp::proto::AggregationTemporality::Delta;
use byoo_wire::otlp::value::{attribute, text};
use byoo_wire::otlp::{MetricKind, MetricPoint};
use rand::RngExt;

use super::content::Content;
use super::points::{ALL_FIELDS, KINDS, Kind};
use super::sample::Sample;
use crate::workloads::{NANOS_PER_SECOND, SERIES_KEY, point_kind};

/// Ids run through every series at one second, then on to the next second. Neighbouring series
/// share a metric, as they do in a real export.
pub struct Layout {
    /// Zero for logs and spans.
    series: u32,
    first_second: u64,
    metrics: Vec<(&'static Kind, Arc<MetricKind>)>,
}

/// Ten minutes of points stay well inside every vendor's age limit.
const MOST_SECONDS: u32 = 600;

impl Layout {
    pub fn new(
        signal: Signal,
        count: u32,
        kinds: &[(usize, &str)],
        now_seconds: u64,
        content: &mut Content,
    ) -> Self {
        if signal != Signal::Metrics {
            return Self { series: 0, first_second: 0, metrics: Vec::new() };
        }
        let seconds = (count / 2000).clamp(4, MOST_SECONDS);
        let metrics = kinds.iter().map(|&(index, _)| {
            let kind = &KINDS[index];
            let metric = MetricKind {
                name: format!("inference.{}", kind.name.replace('-', "_")),
                description: format!("Generated points of the kind {}.", kind.name),
                unit: kind.unit.into(),
                temporality: kind.temporality,
                monotonic: kind.monotonic,
                metadata: if kind.name == ALL_FIELDS {
                    content.typed_attributes()
                } else {
                    Vec::new()
                },
            };
            (kind, Arc::new(metric))
        });
        Self {
            series: count.div_ceil(seconds).max(kinds.len() as u32),
            first_second: now_seconds.saturating_sub(seconds.into()),
            metrics: metrics.collect(),
        }
    }

    /// Lays out about `rate` points in each second from `first_second` on.
    pub fn pace(&mut self, rate: u32, first_second: u64) {
        if !self.metrics.is_empty() {
            (self.series, self.first_second) = (rate.max(self.metrics.len() as u32), first_second);
        }
    }

    pub fn series_of(&self, id: u32) -> u32 {
        id % self.series
    }

    /// The place of a point's kind among the chosen ones.
    pub fn place(&self, id: u32) -> usize {
        self.series_of(id) as usize * self.metrics.len() / self.series as usize
    }

    /// How many series of the same kind come before a point's.
    pub fn round(&self, id: u32) -> usize {
        self.series_of(id) as usize
            - (self.place(id) * self.series as usize).div_ceil(self.metrics.len())
    }

    pub fn kind(&self, id: u32) -> Cow<'static, str> {
        let kind = self.metrics[self.place(id)].0;
        point_kind(kind.name, kind.accumulates && self.previous(id).is_none())
    }

    pub fn previous(&self, id: u32) -> Option<u32> {
        id.checked_sub(self.series).filter(|_| self.series > 0)
    }

    pub fn point_at(&self, series: u32, unix_seconds: u64) -> Option<u32> {
        let step = u32::try_from(unix_seconds.checked_sub(self.first_second)?).ok()?;
        step.checked_mul(self.series)?.checked_add(series).filter(|_| series < self.series)
    }

    /// Makes point `id`. `content` belongs to its series, so that labels stay the same over time.
    pub fn make(&self, id: u32, mut content: Content) -> MetricPoint {
        let (kind, metric) = &self.metrics[self.place(id)];
        let step = u64::from(id / self.series);
        let second = self.first_second + step;
        let interval_start = if kind.temporality == Delta { second } else { self.first_second };
        let sample = Sample {
            attributes: vec![
                attribute(SERIES_KEY, text(self.series_of(id).to_string())),
                content.model(),
                attribute("user", text(content.vocabulary.user(&mut content.rng))),
                attribute("gpu.index", text(content.rng.random_range(0..8_u8).to_string())),
            ],
            start_time_unix_nano: interval_start.saturating_sub(1) * NANOS_PER_SECOND,
            time_unix_nano: second * NANOS_PER_SECOND,
            amount: content.rng.random_range(1..200) * (step + 1) + step * (step + 1) / 2,
            step: step as usize,
            content,
        };
        MetricPoint { metric: metric.clone(), point: (kind.make)(sample) }
    }
}
