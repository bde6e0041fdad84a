//! What a scraped series becomes in OTLP. This is worked out once for each series, and cached.

use std::collections::HashSet;
use std::sync::Arc;

use byoo_wire::exposition::{Family, Kind, Sample};
use byoo_wire::protobuf::Writer;
use foldhash::quality::RandomState;

use super::relabel::{Labels, NAME};
use super::target::Target;

/// The scope of series that name none. Dashboards filter on it, so it is the real receiver's.
const DEFAULT_SCOPE: &str =
    "github.com/open-telemetry/opentelemetry-collector-contrib/receiver/prometheusreceiver";
const SCOPE_PREFIX: &str = "otel_scope_";

/// One metric of one resource and scope.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Metric {
    pub resource: Labels,
    /// The fields of a `ScopeMetrics`, but for its metrics.
    pub scope: Vec<u8>,
    pub name: String,
    pub kind: Kind,
    pub help: String,
    pub unit: String,
}

/// What a series contributes to its data point.
#[derive(Debug, PartialEq)]
pub(super) enum Part {
    Value,
    Sum,
    Count,
    Created,
    /// A bucket's upper bound, or a quantile.
    Bound(f64),
    /// `target_info` is no point, but more attributes for its resource.
    Resource(Labels),
}

#[derive(Debug)]
pub(super) struct Series {
    pub metric: Arc<Metric>,
    pub part: Part,
    /// The attribute fields of its data point, encoded.
    pub attributes: Box<[u8]>,
}

/// Keeps one copy of each metric, so that series can be grouped by its address.
#[derive(Default)]
pub(super) struct Metrics(HashSet<Arc<Metric>, RandomState>);

impl Metrics {
    fn intern(&mut self, metric: Metric) -> Arc<Metric> {
        self.0.get(&metric).cloned().unwrap_or_else(|| {
            let metric = Arc::new(metric);
            self.0.insert(metric.clone());
            metric
        })
    }

    pub fn forget_unused(&mut self) {
        self.0.retain(|metric| Arc::strong_count(metric) > 1);
    }
}

impl Series {
    /// Interprets `sample`, whose `labels` have been relabelled. It fails if they no longer say
    /// which metric, bucket or quantile this is.
    pub fn new(
        family: &Family,
        sample: &Sample,
        mut labels: Labels,
        target: &Target,
        metrics: &mut Metrics,
    ) -> Result<Self, &'static str> {
        let name = labels.remove(NAME).ok_or("relabelling removed its name")?;
        // A renamed series has left its family, and with it the type.
        let untyped = Family::default();
        let family = if name == sample.name { family } else { &untyped };
        let resource = target.take_resource(&mut labels);
        let (name, part) = if name == "target_info" {
            (name, Part::Resource(std::mem::take(&mut labels)))
        } else {
            classify(family, name, &mut labels)?
        };
        let metric = Metric {
            resource,
            scope: take_scope(&mut labels),
            name,
            kind: family.kind,
            help: family.help.to_string(),
            unit: family.unit.to_string(),
        };
        let field = if family.kind == Kind::Histogram { 9 } else { 7 };
        let mut attributes = Vec::new();
        for (key, value) in &labels {
            put_attribute(&mut attributes, field, key, value);
        }
        Ok(Self { metric: metrics.intern(metric), part, attributes: attributes.into() })
    }
}

/// The name of the metric that a sample called `name` belongs to, and its part in that.
fn classify(
    family: &Family,
    name: String,
    labels: &mut Labels,
) -> Result<(String, Part), &'static str> {
    let suffix = name.strip_prefix(&*family.name).unwrap_or_default();
    let part = match (family.kind, suffix) {
        (Kind::Counter, "_created") => {
            return Ok((format!("{}_total", family.name), Part::Created));
        }
        (Kind::Histogram | Kind::Summary, "_sum") => Part::Sum,
        (Kind::Histogram | Kind::Summary, "_count") => Part::Count,
        (Kind::Histogram | Kind::Summary, "_created") => Part::Created,
        (Kind::Histogram | Kind::Summary, _) => {
            let label = if family.kind == Kind::Histogram { "le" } else { "quantile" };
            let bound = labels.remove(label).and_then(|text| text.parse().ok());
            Part::Bound(bound.ok_or("it has no number in `le` or `quantile`")?)
        }
        (Kind::Info, _) => Part::Value,
        _ => return Ok((name, Part::Value)),
    };
    Ok((family.name.to_string(), part))
}

/// Takes the `otel_scope_*` labels out, and encodes the scope that they describe.
fn take_scope(labels: &mut Labels) -> Vec<u8> {
    let mut given: Labels = labels
        .extract_if(.., |name, _| name.starts_with(SCOPE_PREFIX))
        .map(|(name, value)| (name[SCOPE_PREFIX.len()..].to_owned(), value))
        .collect();
    if given.is_empty() {
        given.insert("name".into(), DEFAULT_SCOPE.into());
        given.insert("version".into(), env!("CARGO_PKG_VERSION").into());
    }
    let mut fields = Vec::new();
    if let Some(url) = given.remove("schema_url") {
        fields.put_bytes(3, url);
    }
    fields.put_message(1, |scope| {
        for (key, value) in &given {
            match key.as_str() {
                "name" => scope.put_bytes(1, value),
                "version" => scope.put_bytes(2, value),
                _ => put_attribute(scope, 3, key, value),
            }
        }
    });
    fields
}

/// Appends a string attribute as field `number`.
pub(super) fn put_attribute(out: &mut Vec<u8>, number: u32, key: &str, value: &str) {
    out.put_message(number, |pair| {
        pair.put_bytes(1, key);
        pair.put_message(2, |any| any.put_bytes(1, value));
    });
}
