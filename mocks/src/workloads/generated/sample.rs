//! Makes each type of point from one series' labels, times and amount.

use byoo_wire::otlp::proto::exponential_histogram_data_point::Buckets;
use byoo_wire::otlp::proto::number_data_point::Value::{self as Number, AsDouble, AsInt};
use byoo_wire::otlp::proto::summary_data_point::ValueAtQuantile;
use byoo_wire::otlp::proto::{
    Exemplar, ExponentialHistogramDataPoint, HistogramDataPoint, KeyValue, NumberDataPoint,
    SummaryDataPoint, exemplar,
};
use byoo_wire::otlp::value::{attribute, text};

use super::content::{Content, ODD_NANOS};

/// What a kind makes a point from.
pub struct Sample<'a> {
    pub attributes: Vec<KeyValue>,
    pub start_time_unix_nano: u64,
    pub time_unix_nano: u64,
    /// It grows faster at each step, so a provider that stores differences cannot swap two.
    pub amount: u64,
    /// How many points of its series came before it.
    pub step: usize,
    /// The same for every point of a series.
    pub content: Content<'a>,
}

impl<'a> Sample<'a> {
    pub fn with(mut self, key: &str, value: &str) -> Self {
        self.attributes.push(attribute(key, text(value)));
        self
    }

    /// Adds the labels that `make` gives.
    pub fn with_all(mut self, make: impl FnOnce(&mut Content<'a>) -> Vec<KeyValue>) -> Self {
        self.attributes.extend(make(&mut self.content));
        self
    }

    /// Adds a label of each type, and nanoseconds to its times.
    pub fn detailed(mut self) -> Self {
        // Stores keep a point's milliseconds, or its nanoseconds.
        self.start_time_unix_nano += 250_000_000 + ODD_NANOS;
        self.time_unix_nano += 250_000_000 + ODD_NANOS;
        self.with_all(Content::typed_attributes)
    }

    /// One exemplar that points to a span, and one with an attribute of each type.
    pub fn exemplars(&mut self) -> Vec<Exemplar> {
        let in_trace = Exemplar {
            time_unix_nano: self.time_unix_nano - 20_000_000,
            value: Some(exemplar::Value::AsDouble(0.625)),
            trace_id: self.content.bytes(16),
            span_id: self.content.bytes(8),
            filtered_attributes: Vec::new(),
        };
        let with_attributes = Exemplar {
            time_unix_nano: self.time_unix_nano - 10_000_000,
            value: Some(exemplar::Value::AsInt(3)),
            filtered_attributes: self.content.typed_attributes(),
            ..Exemplar::default()
        };
        vec![in_trace, with_attributes]
    }

    pub fn number(self, value: Option<Number>) -> NumberDataPoint {
        let Self { attributes, start_time_unix_nano, time_unix_nano, .. } = self;
        NumberDataPoint {
            attributes,
            start_time_unix_nano,
            time_unix_nano,
            value,
            ..Default::default()
        }
    }

    /// The next of `values` at each step.
    pub fn in_turn<const N: usize>(self, values: [Number; N]) -> NumberDataPoint {
        let value = values[self.step % N];
        self.number(Some(value))
    }

    pub fn integer(self) -> NumberDataPoint {
        let value = AsInt(self.amount as i64);
        self.number(Some(value))
    }

    pub fn double(self) -> NumberDataPoint {
        let value = AsDouble(self.amount as f64 / 8.0);
        self.number(Some(value))
    }

    /// A double with a fraction at every step, and exemplars.
    pub fn double_with_exemplars(mut self) -> NumberDataPoint {
        let (exemplars, value) = (self.exemplars(), AsDouble(self.amount as f64 + 0.375));
        NumberDataPoint { exemplars, ..self.number(Some(value)) }
    }

    pub fn histogram(self) -> HistogramDataPoint {
        let Self { attributes, start_time_unix_nano, time_unix_nano, amount, .. } = self;
        HistogramDataPoint {
            attributes,
            start_time_unix_nano,
            time_unix_nano,
            explicit_bounds: vec![0.25, 1.0, 5.0],
            bucket_counts: vec![amount, 3 * amount, 2 * amount, amount],
            count: 7 * amount,
            sum: Some(amount as f64 * 13.5),
            min: Some(0.125),
            max: Some(8.0),
            ..Default::default()
        }
    }

    /// One of mostly negative observations, with exemplars.
    pub fn signed_histogram(mut self) -> HistogramDataPoint {
        HistogramDataPoint {
            exemplars: self.exemplars(),
            explicit_bounds: vec![-2.5, 0.0, 1.5],
            sum: Some(self.amount as f64 * -4.0 - 0.25),
            min: Some(-6.5),
            max: Some(3.5),
            ..self.histogram()
        }
    }

    /// One with more buckets than any SDK's default.
    pub fn wide_histogram(self) -> HistogramDataPoint {
        const BUCKETS: u32 = 40;
        HistogramDataPoint {
            explicit_bounds: (1..BUCKETS).map(|index| f64::from(index) / 8.0).collect(),
            bucket_counts: vec![self.amount; BUCKETS as usize],
            count: self.amount * u64::from(BUCKETS),
            sum: Some(self.amount as f64 * 100.5),
            min: Some(0.0625),
            ..self.histogram()
        }
    }

    pub fn exponential_histogram(self) -> ExponentialHistogramDataPoint {
        let Self { attributes, start_time_unix_nano, time_unix_nano, amount, .. } = self;
        ExponentialHistogramDataPoint {
            attributes,
            start_time_unix_nano,
            time_unix_nano,
            scale: 1,
            zero_count: amount,
            positive: Some(Buckets {
                offset: 2,
                bucket_counts: vec![amount, 0, 2 * amount, amount],
            }),
            count: 5 * amount,
            sum: Some(amount as f64 * 18.5),
            min: Some(0.0),
            max: Some(7.5),
            ..Default::default()
        }
    }

    /// One with negative buckets, a zero bucket of some width, and exemplars.
    pub fn signed_exponential_histogram(mut self) -> ExponentialHistogramDataPoint {
        let amount = self.amount;
        ExponentialHistogramDataPoint {
            exemplars: self.exemplars(),
            negative: Some(Buckets { offset: -3, bucket_counts: vec![2 * amount, 0, 3 * amount] }),
            zero_threshold: 0.031_25,
            count: 10 * amount,
            sum: Some(amount as f64 * 9.0 + 0.25),
            min: Some(-0.875),
            ..self.exponential_histogram()
        }
    }

    pub fn summary(self) -> SummaryDataPoint {
        let Self { attributes, start_time_unix_nano, time_unix_nano, amount, .. } = self;
        let quantile = |quantile, value| ValueAtQuantile { quantile, value };
        SummaryDataPoint {
            attributes,
            start_time_unix_nano,
            time_unix_nano,
            count: amount,
            sum: amount as f64 * 1.5,
            quantile_values: vec![
                quantile(0.5, amount as f64 / 64.0),
                quantile(0.99, amount as f64),
            ],
            flags: 0,
        }
    }
}
