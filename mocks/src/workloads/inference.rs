//! An inference server instrumented with the OpenTelemetry SDK, as a real one would be.

use std::time::{Duration, SystemTime};

use byoo_wire::otlp::Item;
use opentelemetry::logs::{LogRecord, Logger, LoggerProvider, Severity};
use opentelemetry::metrics::{Counter, Gauge, Histogram, MeterProvider};
use opentelemetry::trace::{
    Span, SpanId, SpanKind, Status, TraceContextExt, TraceId, Tracer, TracerProvider,
};
use opentelemetry::{Context, KeyValue};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::error::OTelSdkError;
use opentelemetry_sdk::logs::{SdkLogger, SdkLoggerProvider};
use opentelemetry_sdk::metrics::SdkMeterProvider;
use opentelemetry_sdk::trace::{IdGenerator, Sampler, SdkTracer, SdkTracerProvider};
use parking_lot::Mutex;
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use super::recorder::Recorder;
use super::vocabulary::{self, Vocabulary};
use crate::cluster::{Demand, Request};

/// Serves `requests` made-up requests, and returns what reached the SDK's exporters.
///
/// Each request gives three spans and two log records in one trace, and moves the metrics.
/// They are the requests of [`Demand::new`] for the same seed, so a cluster can serve them too.
pub fn serve_requests(requests: u32, seed: u64) -> Result<Vec<Item>, OTelSdkError> {
    let attributes = vocabulary::RESOURCE.map(|(key, value)| KeyValue::new(key, value));
    let resource = Resource::builder_empty().with_attributes(attributes).build();
    let recorder = Recorder::new(&resource);
    let traces = SdkTracerProvider::builder()
        .with_resource(resource.clone())
        .with_sampler(Sampler::AlwaysOn)
        .with_id_generator(SeededIds(Mutex::new(SmallRng::seed_from_u64(!seed))))
        .with_simple_exporter(recorder.clone())
        .build();
    let logs = SdkLoggerProvider::builder()
        .with_resource(resource.clone())
        .with_simple_exporter(recorder.clone())
        .build();
    let metrics = SdkMeterProvider::builder()
        .with_resource(resource)
        .with_periodic_exporter(recorder.clone())
        .build();

    let meter = metrics.meter("inference");
    let mut server = Server {
        rng: SmallRng::seed_from_u64(seed),
        vocabulary: Vocabulary::new(seed),
        tracer: traces.tracer("inference"),
        logger: logs.logger("inference"),
        tokens: meter.u64_counter("inference.tokens").with_unit("{token}").build(),
        latency: meter
            .f64_histogram("inference.request.duration")
            .with_unit("s")
            .with_boundaries(vec![0.1, 0.25, 1.0, 5.0])
            .build(),
        cache: meter.f64_gauge("inference.kv_cache.utilization").with_unit("1").build(),
    };
    let opened = SystemTime::now() - Duration::from_mins(1);
    for (index, request) in (0..).zip(Demand::new(requests, 0, seed).requests) {
        server.serve(request, opened + Duration::from_secs(50) * index / requests);
    }
    traces.shutdown()?;
    logs.shutdown()?;
    metrics.shutdown()?;
    Ok(recorder.into_items())
}

struct Server {
    rng: SmallRng,
    vocabulary: Vocabulary,
    tracer: SdkTracer,
    logger: SdkLogger,
    tokens: Counter<u64>,
    latency: Histogram<f64>,
    cache: Gauge<f64>,
}

impl Server {
    fn serve(&mut self, asked: Request, start: SystemTime) {
        let model = [KeyValue::new("model", vocabulary::model(&mut self.rng))];
        let user = self.vocabulary.user(&mut self.rng).to_owned();
        let prompt = self.vocabulary.prose(&mut self.rng, 80);
        let Request { prefill, tokens, failed } = asked;
        let (first_token, end) = (start + prefill, start + asked.latency());

        let span = self.tracer.span_builder("generate").with_kind(SpanKind::Server);
        let span = span.with_start_time(start).with_attributes(model.clone());
        let request =
            Context::new().with_span(span.start_with_context(&self.tracer, &Context::new()));
        request.span().set_attribute(KeyValue::new("user", user));
        self.log(&request, start, Severity::Info, format!("prompt: {prompt}"));
        for (name, from, to) in [("prefill", start, first_token), ("decode", first_token, end)] {
            let stage = self.tracer.span_builder(name).with_start_time(from);
            stage.start_with_context(&self.tracer, &request).end_with_timestamp(to);
        }
        if failed {
            request.span().set_status(Status::error("CUDA out of memory"));
            self.log(&request, end, Severity::Error, format!("out of memory at token {tokens}"));
        } else {
            self.log(&request, end, Severity::Info, format!("generated {tokens} tokens"));
        }
        request.span().end_with_timestamp(end);

        self.tokens.add(tokens.into(), &model);
        self.latency.record(asked.latency().as_secs_f64(), &model);
        self.cache.record(f64::from(tokens) / 512.0, &model);
    }

    fn log(&self, request: &Context, time: SystemTime, severity: Severity, body: String) {
        let mut record = self.logger.create_log_record();
        record.set_timestamp(time);
        record.set_severity_number(severity);
        record.set_severity_text(severity.name());
        record.set_body(body.into());
        // The SDK correlates a record with whichever span is current.
        let _current = request.clone().attach();
        self.logger.emit(record);
    }
}

#[derive(Debug)]
struct SeededIds(Mutex<SmallRng>);

impl IdGenerator for SeededIds {
    fn new_trace_id(&self) -> TraceId {
        self.0.lock().random::<u128>().into()
    }

    fn new_span_id(&self) -> SpanId {
        self.0.lock().random::<u64>().into()
    }
}

#[cfg(test)]
mod tests {
    use byoo_wire::otlp::{Body, Point};

    use super::*;
    use crate::cluster::{Cluster, Placement, Spec};

    #[test]
    fn logs_spans_and_metrics_describe_the_same_requests() {
        let (mut requests, mut logged, mut timed) = (Vec::new(), Vec::new(), 0);
        for item in serve_requests(30, 7).unwrap() {
            match item.body {
                Body::Span(span) if span.name == "generate" => requests.push(span.span_id),
                Body::Log(log) => logged.push(log.span_id),
                Body::Point(metric) => {
                    timed +=
                        if let Point::Histogram(point) = metric.point { point.count } else { 0 };
                }
                Body::Span(_) => {}
            }
        }
        assert_eq!((requests.len(), logged.len(), timed), (30, 60, 30));
        logged.dedup();
        assert_eq!(logged, requests);
    }

    #[test]
    fn a_cluster_with_the_same_demand_counts_the_same_failures_and_time() {
        let (mut failed, mut nanos) = (0, 0);
        for item in serve_requests(40, 7).unwrap() {
            let Body::Span(span) = item.body else { continue };
            if span.name == "generate" {
                failed += u32::from(span.status.is_some_and(|status| status.code == 2));
                nanos += span.end_time_unix_nano - span.start_time_unix_nano;
            }
        }
        let demand = Demand::new(40, 0, 7);
        let cluster = Cluster::new(Placement::default(), &Spec::default(), 1, &demand).unwrap();
        let series = cluster.own_series();
        let last = |name| series.iter().rfind(|series| series.name.ends_with(name)).unwrap().value;
        assert!(failed > 0);
        assert_eq!(last("response_total"), f64::from(failed));
        assert_eq!(last("request_latency_seconds_sum"), nanos as f64 / 1e9);
    }
}
