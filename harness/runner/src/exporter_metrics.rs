//! What a subject's own metrics page says of its exporters.

use byoo_subject::Pod;
use byoo_wire::exposition::{self, Format};

/// The figures of all its exporters together.
#[derive(Debug, Clone, Copy, Default)]
pub struct ExporterMetrics {
    /// The depth of the fullest queue, if any exporter has one.
    pub queue_size: Option<u64>,
}

impl ExporterMetrics {
    /// Reads the page, if the subject serves one.
    pub async fn read(pod: &Pod) -> Option<Self> {
        let page = pod.own_metrics().await?;
        let mut metrics = Self::default();
        for family in exposition::parse(&page, Format::Prometheus).ok()? {
            for sample in family.samples {
                if sample.name == "otelcol_exporter_queue_size" {
                    metrics.queue_size = metrics.queue_size.max(Some(sample.value as u64));
                }
            }
        }
        Some(metrics)
    }
}
