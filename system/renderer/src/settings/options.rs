//! The optional features that `BYOO_*` variables turn on.

use indexmap::IndexSet;
use serde_json::{Value, json};

use crate::Error;
use crate::text::without_bom;
use crate::variables::Variables;

const DEFAULT_CHUNK_BYTES: u64 = 262_144;
/// The attribute with which a workload keeps a metric out of the subset.
const SUBSET_SWITCH: &str = "metric_subset_enabled";
const SUBSET_METRICS: [&str; 4] =
    ["BpsInstrument", "FpsInstrument", "RtdInstrument", "StageOpenDuration"];

#[derive(Debug, Clone)]
pub(crate) struct Options {
    pub debug: bool,
    pub chunking: Option<Chunking>,
    /// The filter of the metric subset, if the subset is on.
    pub subset_filter: Option<Value>,
    /// Resource attributes that metrics lose on their way to the vendor.
    pub drop_labels: IndexSet<String>,
}

#[derive(Debug, Clone, Copy, serde::Serialize)]
pub(crate) struct Chunking {
    pub max_payload_bytes: u64,
    pub dry_run: bool,
}

impl Options {
    pub(super) fn read(variables: Variables) -> Result<Self, Error> {
        let subset = variables.switch("BYOO_METRIC_SUBSET_ENABLED")?;
        let labels = variables.get("BYOO_WORKLOAD_METRICS_DROP_LABELS");
        let labels = labels.or(subset.then_some(SUBSET_SWITCH)).unwrap_or_default().split(',');
        Ok(Self {
            debug: variables.switch("BYOO_DEBUG_MODE")?,
            chunking: chunking(variables)?,
            subset_filter: subset.then(|| subset_filter(variables)).transpose()?,
            drop_labels: labels
                .map(str::trim)
                .filter(|label| !label.is_empty())
                .map(Into::into)
                .collect(),
        })
    }
}

fn chunking(variables: Variables) -> Result<Option<Chunking>, Error> {
    let size = |name| match variables.get(name).map(str::parse::<u64>) {
        None | Some(Ok(0)) => Ok(None),
        // A chunk must hold the longest UTF-8 character.
        Some(Ok(bytes @ 4..)) => Ok(Some(bytes)),
        Some(_) => Err(Error::variable(name, "must be 0, or a number of bytes from 4 up")),
    };
    let default = variables.switch("BYOO_LOG_CHUNKING_ENABLED")?.then_some(DEFAULT_CHUNK_BYTES);
    let dry_run = variables.switch("BYOO_LOG_CHUNK_DRY_RUN")?;
    let limit =
        size("BYOO_LOG_CHUNK_MAX_PAYLOAD_BYTES")?.or(size("BYOO_LOG_CHUNK_MAX_BODY_BYTES")?);
    Ok(limit.or(default).map(|max_payload_bytes| Chunking { max_payload_bytes, dry_run }))
}

fn subset_filter(variables: Variables) -> Result<Value, Error> {
    const NAME: &str = "BYOO_METRIC_SUBSET_FILTER_CONFIG";
    if variables.get(NAME).is_none() {
        return Ok(default_subset_filter());
    }
    // Untrimmed, since the first line's indentation matters.
    let document: Value = serde_saphyr::from_str(without_bom(&variables.0[NAME]))
        .map_err(|error| Error::variable(NAME, error))?;
    let places = ["/processors/filter~1metric_subset", "/filter~1metric_subset", "/filter"];
    let filter = places.iter().find_map(|place| document.pointer(place)).unwrap_or(&document);
    match filter.as_object() {
        Some(keys) if !keys.is_empty() && !keys.contains_key("processors") => Ok(filter.clone()),
        _ => Err(Error::variable(NAME, "must hold the settings of `filter/metric_subset`")),
    }
}

fn default_subset_filter() -> Value {
    json!({
        "error_mode": "ignore",
        "metric_conditions": [
            SUBSET_METRICS.map(|name| format!("metric.name != \"{name}\"")).join(" and "),
            format!("resource.attributes[\"{SUBSET_SWITCH}\"] == \"false\""),
            format!("datapoint.attributes[\"{SUBSET_SWITCH}\"] == \"false\""),
        ],
    })
}
