//! The agent's own traces, which go to Lightstep over OTLP/gRPC.

use std::sync::Arc;
use std::time::Duration;

use axum::http::HeaderMap;
use byoo_api::model::Workload;
use byoo_contract::Signal;
use byoo_wire::compression::Coding;
use byoo_wire::grpc::{self, Channel};
use byoo_wire::otlp::grpc_path;
use byoo_wire::otlp::proto::ExportTraceServiceRequest;
use byoo_wire::transport::Transport;
use opentelemetry::trace::{Span as _, Status, Tracer, TracerProvider};
use opentelemetry::{Context, KeyValue};
use opentelemetry_proto::transform::trace::tonic::group_spans_by_resource_and_scope;
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::error::OTelSdkResult;
use opentelemetry_sdk::trace::{Sampler, SdkTracerProvider, Span, SpanData, SpanProcessor};
use prost::Message;
use tokio::sync::mpsc;

use crate::monitor::Monitor;
use crate::otel_config::{OtelConfig, TracingError};

const QUEUED_SPANS: usize = 2048;
const TIMEOUT: Duration = Duration::from_secs(10);

/// Tracing as one agent pod does it. A new configuration replaces the whole of it.
#[derive(Default)]
pub(crate) struct Traces {
    pub config: OtelConfig,
    provider: Option<SdkTracerProvider>,
}

impl Traces {
    pub fn start(
        config: OtelConfig,
        transport: &Transport,
        monitor: &Arc<Monitor>,
    ) -> Result<Self, TracingError> {
        config.check()?;
        let Some((url, _)) = config.destination() else {
            return Ok(Self { config, provider: None });
        };
        let channel = transport.grpc_channel(&url)?;
        let service =
            if config.service_name.is_empty() { "nvcf-nvca" } else { &config.service_name };
        let resource = Resource::builder_empty().with_service_name(service.to_owned()).build();
        let (queue, spans) = mpsc::channel(QUEUED_SPANS);
        tokio::spawn(export(
            spans,
            channel,
            config.metadata()?,
            resource.clone(),
            Arc::clone(monitor),
        ));
        let builder =
            SdkTracerProvider::builder().with_resource(resource).with_sampler(Sampler::AlwaysOn);
        Ok(Self { config, provider: Some(builder.with_span_processor(Queue(queue)).build()) })
    }

    pub fn span(&self, name: &'static str, workload: &Workload, error: Option<&str>) {
        let Some(provider) = &self.provider else { return };
        let mut span = provider.tracer("nvca").start(name);
        span.set_attributes([
            KeyValue::new("nca_id", workload.nca_id.clone()),
            KeyValue::new("workload.id", workload.id.to_string()),
            KeyValue::new("workload.kind", workload.kind().as_str()),
        ]);
        span.set_status(error.map_or(Status::Ok, |why| Status::error(why.to_owned())));
    }
}

/// The SDK's batch processor runs on a thread of its own, outside the runtime that gRPC needs.
#[derive(Debug)]
struct Queue(mpsc::Sender<SpanData>);

impl SpanProcessor for Queue {
    fn on_start(&self, _: &mut Span, _: &Context) {}

    fn on_end(&self, span: SpanData) {
        // A slow backend must not hold up launches.
        drop(self.0.try_send(span));
    }

    fn force_flush(&self) -> OTelSdkResult {
        Ok(())
    }

    fn shutdown_with_timeout(&self, _: Duration) -> OTelSdkResult {
        Ok(())
    }
}

async fn export(
    mut spans: mpsc::Receiver<SpanData>,
    channel: Channel,
    metadata: HeaderMap,
    resource: Resource,
    monitor: Arc<Monitor>,
) {
    let mut batch = Vec::new();
    while spans.recv_many(&mut batch, QUEUED_SPANS).await > 0 {
        let resource_spans =
            group_spans_by_resource_and_scope(std::mem::take(&mut batch), &(&resource).into());
        let message = grpc::frame(
            &ExportTraceServiceRequest { resource_spans }.encode_to_vec(),
            Coding::Identity,
        );
        let call = grpc::call(
            &channel,
            grpc_path(Signal::Traces),
            metadata.clone(),
            Coding::Identity,
            message,
        );
        let error = match tokio::time::timeout(TIMEOUT, call).await {
            // The server's own message could repeat the token.
            Ok(outcome) => {
                outcome.err().map(|status| format!("export failed: {:?}", status.code()))
            }
            Err(_) => Some("export timed out".into()),
        };
        monitor.set_health("tracing", error);
    }
}
