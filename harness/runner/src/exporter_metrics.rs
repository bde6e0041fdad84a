//! What a subject's own metrics page says of its exporters.

use byoo_subject::Pod;
use byoo_wire::exposition::{self, Format};

/// The figures of all its exporters together.
#[derive(Debug, Clone, Copy, Default)]
pub struct ExporterMetrics {
    /// The depth of the fullest queue, if any exporter has one.
    pub queue_size: Option<u64>,
    /// Items that exporters have given up on.
    pub send_failed: u64,
    /// Items that found a queue full.
    pub enqueue_failed: u64,
}

impl ExporterMetrics {
    /// Reads the page, if the subject serves one.
    pub async fn read(pod: &Pod) -> Option<Self> {
        let page = pod.own_metrics().await?;
        let mut metrics = Self::default();
        for family in exposition::parse(&page, Format::Prometheus).ok()? {
            for sample in family.samples {
                let Some(name) = sample.name.strip_prefix("otelcol_exporter_") else { continue };
                let value = sample.value as u64;
                if name == "queue_size" {
                    metrics.queue_size = metrics.queue_size.max(Some(value));
                } else if name.starts_with("send_failed_") {
                    metrics.send_failed = metrics.send_failed.saturating_add(value);
                } else if name.starts_with("enqueue_failed_") {
                    metrics.enqueue_failed = metrics.enqueue_failed.saturating_add(value);
                }
            }
        }
        Some(metrics)
    }
}
