//! The processors between each signal's receivers and its exporter.

use byoo_contract::{Signal, ports};
use serde_json::{Value, json};

use crate::config::{Config, Pipeline, pod_address};
use crate::providers::Exporter;
use crate::settings::{Chunking, Settings};
use crate::text::literal;

const MEMORY_LIMITER: &str = "memory_limiter";
const ENRICH: &str = "attributes/add-metadata";
const ENRICH_METRICS: &str = "metrics_transform";
const DROP_SCRAPE_SERIES: &str = "filter/metrics";
const DROP_INSTANCE: &str = "resource";
const BATCH: &str = "batch";

/// Keeps a request of log chunks under the 1 MB that several vendors allow.
const CHUNKED_REQUEST_BYTES: u64 = 900_000;

/// Adds the pipeline that takes `signal` to `exporter`.
pub(crate) fn add(
    config: &mut Config,
    signal: Signal,
    mut exporter: Exporter,
    settings: &Settings,
) {
    let mut receivers = vec!["otlp"];
    let processors = match signal {
        Signal::Logs => {
            exporter.settings["sending_queue"] = log_queue(settings.options.chunking);
            logs(config, settings)
        }
        Signal::Metrics => {
            receivers.push("prometheus");
            if let Some(filter) = &settings.options.subset_filter {
                add_metric_subset(config, filter);
            }
            metrics(config, settings)
        }
        Signal::Traces => traces(config, settings),
    };
    if let Some((id, extension)) = exporter.authenticator {
        config.extensions.insert(id.clone(), extension);
        config.service.extensions.push(id);
    }
    config.exporters.insert(exporter.id.clone(), exporter.settings);
    let pipeline = Pipeline { receivers, exporters: vec![exporter.id], processors };
    config.service.pipelines.insert(signal.lowercase().into(), pipeline);
}

/// Defines the processors that pipelines share, and applies what concerns every exporter.
pub(crate) fn finish(config: &mut Config, settings: &Settings) {
    let overrides = &settings.overrides;
    config.processor(MEMORY_LIMITER, overrides.memory_limiter());
    config.processor(BATCH, overrides.batch(default_batch()));
    config.processor(ENRICH, settings.enrichment.attributes());
    config.processor(ENRICH_METRICS, settings.enrichment.labels());
    config.processor(DROP_INSTANCE, delete_from_resource(["service.instance.id"]));
    let scrape_series = json!({ "match_type": "strict", "metric_names": [
        "scrape_duration_seconds",
        "scrape_samples_post_metric_relabeling",
        "scrape_samples_scraped",
        "scrape_series_added",
    ] });
    config.processor(DROP_SCRAPE_SERIES, json!({ "metrics": { "exclude": scrape_series } }));

    for (id, exporter) in &mut config.exporters {
        overrides.apply_to_exporter(id, exporter);
    }
    if settings.options.debug {
        config.exporters.insert("debug".into(), json!({}));
        for pipeline in config.service.pipelines.values_mut() {
            pipeline.exporters.push("debug".into());
        }
    }
}

/// Sampling comes first so that it keeps or drops whole records, and enrichment last so that
/// every chunk carries it.
fn logs(config: &mut Config, settings: &Settings) -> Vec<&'static str> {
    let mut processors = vec![MEMORY_LIMITER];
    if let Some(sampler) = settings.overrides.sampler("log_sampling") {
        let read =
            |key: &str| sampler["from_attribute"] == key || sampler["sampling_priority"] == key;
        if let Some(needed) = settings.enrichment.only(read) {
            processors.push(config.processor("attributes/sampling-keys", needed.attributes()));
        }
        processors.push(config.processor("probabilistic_sampler/logs", sampler));
    }
    if let Some(chunking) = settings.options.chunking {
        processors.push(config.processor("logchunk/byoo", json!(chunking)));
    }
    let own_batch = settings.overrides.log_batch(default_batch());
    processors.extend([
        ENRICH,
        own_batch.map_or(BATCH, |settings| config.processor("batch/logs", settings)),
    ]);
    processors
}

fn log_queue(chunking: Option<Chunking>) -> Value {
    let mut queue = json!({ "enabled": true, "num_consumers": 10, "queue_size": 1000 });
    if chunking.is_some_and(|chunks| !chunks.dry_run) {
        queue["batch"] = json!({
            "flush_timeout": "200ms",
            "sizer": "bytes",
            "min_size": CHUNKED_REQUEST_BYTES,
            "max_size": CHUNKED_REQUEST_BYTES,
        });
    }
    queue
}

fn metrics(config: &mut Config, settings: &Settings) -> Vec<&'static str> {
    let mut processors = vec![MEMORY_LIMITER, DROP_SCRAPE_SERIES, DROP_INSTANCE];
    let labels = &settings.options.drop_labels;
    if !labels.is_empty() {
        let delete = delete_from_resource(labels.iter().map(String::as_str));
        processors.push(config.processor("resource/workload_metrics_drop_labels", delete));
    }
    processors.extend([ENRICH_METRICS, BATCH]);
    processors
}

fn traces(config: &mut Config, settings: &Settings) -> Vec<&'static str> {
    let sampler = settings.overrides.sampler("trace_sampling");
    let sampler =
        sampler.map(|settings| config.processor("probabilistic_sampler/traces", settings));
    [MEMORY_LIMITER, ENRICH].into_iter().chain(sampler).chain([BATCH]).collect()
}

/// Serves a few of the workload's metrics inside the pod, for the platform to scrape.
fn add_metric_subset(config: &mut Config, filter: &Value) {
    let id = "prometheus/user-metrics".to_owned();
    let exporter = json!({
        "endpoint": pod_address(ports::METRIC_SUBSET),
        "send_timestamps": true,
        "metric_expiration": "5m",
        "enable_open_metrics": true,
    });
    config.exporters.insert(id.clone(), exporter);
    let processors = vec![
        MEMORY_LIMITER,
        config.processor("filter/metric_subset", filter.clone()),
        DROP_INSTANCE,
        ENRICH_METRICS,
        config.processor("batch/metric_subset", default_batch()),
    ];
    let pipeline = Pipeline { receivers: vec!["otlp"], exporters: vec![id], processors };
    config.service.pipelines.insert("metrics/metric_subset".into(), pipeline);
}

fn default_batch() -> Value {
    json!({ "send_batch_size": 4096, "send_batch_max_size": 8192, "timeout": "400ms" })
}

fn delete_from_resource<'a>(keys: impl IntoIterator<Item = &'a str>) -> Value {
    let delete = |key| json!({ "action": "delete", "key": literal(key) });
    json!({ "attributes": keys.into_iter().map(delete).collect::<Value>() })
}
