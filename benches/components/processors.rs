//! The processors of a rendered pipeline.

use byoo_contract::Signal;
use byoo_sidecar::Batch;
use byoo_sidecar::config::Node;
use byoo_sidecar::processors::{FACTORIES, Processor, Stage};
use byoo_sidecar::splice::{Size, cut};
use byoo_sidecar::telemetry::Meter;
use criterion::Criterion;

use crate::{group, request};

const ENRICHMENT: &str = "actions:
  - {action: insert, key: nca_id, value: vCk3YxZt0mQe8rLw2sPa7uHn5dFg1jKb4oIi9cXzV6y}
  - {action: insert, key: cloud_provider, value: ON-PREM}
  - {action: insert, key: instance_id, value: 0-sr-5b1c7e52-9f0d-4a63-8c27-d3e4f6a1b908}
  - {action: insert, key: host.id, value: 0-sr-5b1c7e52-9f0d-4a63-8c27-d3e4f6a1b908}
  - {action: insert, key: function_id, value: 7d2f9c41-63ab-4e18-b5f0-1c8a2e7d9b34}
  - {action: insert, key: function_version_id, value: e8a04b6d-21c9-47f5-93de-6b5f0c3a8172}
  - {action: insert, key: cloud_region, value: us-west-2}
  - {action: insert, key: origin, value: nvcf-byoo}";

const SETTINGS: [(&str, &str); 6] = [
    ("attributes", ENRICHMENT),
    ("resource", "attributes: [{action: delete, key: service.instance.id}]"),
    ("filter", "metrics: {exclude: {match_type: strict, metric_names: [scrape_series_added]}}"),
    ("probabilistic_sampler", "sampling_percentage: 25"),
    ("logchunk", "max_payload_bytes: 262144"),
    (
        "metrics_transform",
        "transforms: [{include: '^.*$', match_type: regexp, action: update,
            operations: [{action: add_label, new_label: origin, new_value: nvcf-byoo}]}]",
    ),
];

/// Gives nothing if the processor does not take this signal.
fn processor(kind: &str, settings: &str, signal: Signal) -> Option<Box<dyn Processor>> {
    let (_, build) = FACTORIES.iter().find(|(names, _)| names.contains(&kind))?;
    let settings = Node::from_yaml(settings).expect("the settings are YAML");
    match build(&settings, signal, &Meter::default()) {
        Ok(Stage::Edit(processor)) => Some(processor),
        _ => None,
    }
}

fn batch(signal: Signal) -> Batch {
    Batch::admit(signal, request(signal)).expect("generated requests are valid")
}

pub fn enriched(signal: Signal) -> Batch {
    processor("attributes", ENRICHMENT, signal).expect("it takes any signal").process(batch(signal))
}

pub fn each(criterion: &mut Criterion, signal: Signal) {
    let (mut group, batch) = (group(criterion, "processor", signal), batch(signal));
    for (kind, settings) in SETTINGS {
        if let Some(processor) = processor(kind, settings, signal) {
            group.bench_function(kind, |bencher| bencher.iter(|| processor.process(batch.clone())));
        }
    }
    group.bench_function("cut", |bencher| {
        bencher.iter(|| cut(batch.clone(), Size::items(100), drop));
    });
}
