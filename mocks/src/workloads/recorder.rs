//! An SDK exporter that keeps what it is given. The SDK may drop telemetry on its own, so only
//! what gets this far counts as sent.

use std::future::{Ready, ready};
use std::sync::Arc;
use std::time::Duration;

use byoo_contract::Signal;
use byoo_wire::otlp::proto::{ExportMetricsServiceRequest, LogsData, TracesData};
use byoo_wire::otlp::{Body, Item, decode_items};
use opentelemetry_proto::transform::common::tonic::ResourceAttributesWithSchema;
use opentelemetry_proto::transform::logs::tonic::group_logs_by_resource_and_scope;
use opentelemetry_proto::transform::trace::tonic::group_spans_by_resource_and_scope;
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::error::{OTelSdkError, OTelSdkResult};
use opentelemetry_sdk::logs::{LogBatch, LogExporter};
use opentelemetry_sdk::metrics::Temporality;
use opentelemetry_sdk::metrics::data::ResourceMetrics;
use opentelemetry_sdk::metrics::exporter::PushMetricExporter;
use opentelemetry_sdk::trace::{SpanData, SpanExporter};
use parking_lot::Mutex;

#[derive(Debug, Clone)]
pub struct Recorder {
    resource: Arc<ResourceAttributesWithSchema>,
    items: Arc<Mutex<Vec<Item>>>,
}

impl Recorder {
    pub fn new(resource: &Resource) -> Self {
        Self { resource: Arc::new(resource.into()), items: Arc::default() }
    }

    /// The items in export order, but for points, which the SDK exports in hash order.
    pub fn into_items(self) -> Vec<Item> {
        let mut items = std::mem::take(&mut *self.items.lock());
        items.sort_by_cached_key(|item| match &item.body {
            Body::Point(point) => format!("{} {:?}", point.metric.name, item.attributes()),
            Body::Log(_) | Body::Span(_) => String::new(),
        });
        items
    }

    fn keep(&self, signal: Signal, request: &impl prost::Message) -> Ready<OTelSdkResult> {
        let items = decode_items(signal, &request.encode_to_vec())
            .map_err(|error| OTelSdkError::InternalFailure(error.to_string()));
        ready(items.map(|items| self.items.lock().extend(items)))
    }
}

impl SpanExporter for Recorder {
    fn export(&self, batch: Vec<SpanData>) -> impl Future<Output = OTelSdkResult> + Send {
        let resource_spans = group_spans_by_resource_and_scope(batch, &self.resource);
        self.keep(Signal::Traces, &TracesData { resource_spans })
    }
}

impl LogExporter for Recorder {
    fn export(&self, batch: LogBatch<'_>) -> impl Future<Output = OTelSdkResult> + Send {
        let resource_logs = group_logs_by_resource_and_scope(&batch, &self.resource);
        self.keep(Signal::Logs, &LogsData { resource_logs })
    }
}

impl PushMetricExporter for Recorder {
    fn export(&self, metrics: &ResourceMetrics) -> impl Future<Output = OTelSdkResult> + Send {
        self.keep(Signal::Metrics, &ExportMetricsServiceRequest::from(metrics))
    }

    fn force_flush(&self) -> OTelSdkResult {
        Ok(())
    }

    fn shutdown_with_timeout(&self, _: Duration) -> OTelSdkResult {
        Ok(())
    }

    fn temporality(&self) -> Temporality {
        Temporality::Cumulative
    }
}
