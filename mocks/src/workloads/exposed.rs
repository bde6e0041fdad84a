//! A workload that serves its metrics as a Prometheus page. Each sample is a pure function of the
//! seed and its id, which counts lines from the top of the first page.

use std::num::NonZeroU32;
use std::sync::Arc;

use byoo_wire::exposition::{Format, Kind, Writer};
use byoo_wire::otlp::proto::NumberDataPoint;
use byoo_wire::otlp::proto::number_data_point::Value::AsDouble;
use byoo_wire::otlp::value::{attribute, text};
use byoo_wire::otlp::{Body, Item, MetricKind, MetricPoint, Point};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use super::NANOS_PER_SECOND;
use super::vocabulary::{self, Vocabulary};

/// The host that serves the page.
pub const EXPOSED_HOST: &str = "workload.test";
/// Its port.
pub const EXPOSED_PORT: u16 = 9090;
/// The label that holds a series' number. With its whole second, it gives the id.
pub const LINE_KEY: &str = "byoo_line";

/// No provider rewrites these names.
const NAMES: [&str; 4] =
    ["session_queue_depth", "session_batch_size", "session_cache_blocks", "session_tokens_held"];

/// The pages that successive scrapes find.
pub struct Exposed {
    series: u32,
    pages: u32,
    seed: u64,
    first_second: u64,
    vocabulary: Vocabulary,
}

/// One line of a page.
struct Sample<'a> {
    name: &'static str,
    /// Its labels, but for [`LINE_KEY`].
    labels: [(&'static str, &'a str); 3],
    value: f64,
}

impl Exposed {
    /// Pages whose timestamps are a second apart, and end by `now_seconds`.
    pub fn new(series: NonZeroU32, pages: NonZeroU32, seed: u64, now_seconds: u64) -> Self {
        let first_second = now_seconds.saturating_sub(pages.get().into());
        let (series, pages, vocabulary) = (series.get(), pages.get(), Vocabulary::new(seed));
        Self { series, pages, seed, first_second, vocabulary }
    }

    /// How many samples are on each page.
    pub fn series(&self) -> u32 {
        self.series
    }

    /// How many are on all of them.
    pub fn count(&self) -> u32 {
        self.series.saturating_mul(self.pages)
    }

    /// The id of the sample that a line has at a second.
    pub fn sample_at(&self, line: u32, unix_seconds: u64) -> Option<u32> {
        let page = u32::try_from(unix_seconds.checked_sub(self.first_second)?).ok()?;
        (line < self.series && page < self.pages).then(|| page * self.series + line)
    }

    /// The sample numbered `id`, as the point that a scraper makes of it.
    pub fn item(&self, id: u32) -> Item {
        let Sample { name, labels, value } = self.sample(id);
        let line = (id % self.series).to_string();
        let labels = [(LINE_KEY, &*line)].into_iter().chain(labels);
        let point = Point::Gauge(NumberDataPoint {
            attributes: labels.map(|(key, value)| attribute(key, text(value))).collect(),
            time_unix_nano: (self.first_second + u64::from(id / self.series)) * NANOS_PER_SECOND,
            value: Some(AsDouble(value)),
            ..NumberDataPoint::default()
        });
        let metric = Arc::new(MetricKind { name: name.into(), ..MetricKind::default() });
        Item { origin: Arc::default(), body: Body::Point(MetricPoint { metric, point }) }
    }

    fn sample(&self, id: u32) -> Sample<'_> {
        let (page, line) = (id / self.series, id % self.series);
        let rng = &mut SmallRng::seed_from_u64(self.seed ^ u64::from(line));
        Sample {
            name: NAMES[line as usize * NAMES.len() / self.series as usize],
            labels: [
                ("model", vocabulary::model(rng)),
                ("topic", self.vocabulary.word(rng)),
                ("user", self.vocabulary.user(rng)),
            ],
            value: f64::from(rng.random_range(1..4096_u32) * (page + 1)) / 4.0,
        }
    }

    /// The page whose first sample is `first`, in the text format.
    pub fn page_from(&self, first: u32) -> String {
        let millis = (self.first_second + u64::from(first / self.series)) as i64 * 1000;
        let (mut page, mut family) = (Writer::new(Format::Prometheus), "");
        for line in 0..self.series {
            let Sample { name, labels, value } = self.sample(first + line);
            if std::mem::replace(&mut family, name) != name {
                page.family(name, Kind::Gauge, "A generated series.");
            }
            let line = line.to_string();
            page.sample_at(
                name,
                [(LINE_KEY, &*line)].into_iter().chain(labels),
                value,
                Some(millis),
            );
        }
        page.finish()
    }
}
