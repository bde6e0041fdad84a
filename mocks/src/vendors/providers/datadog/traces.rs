//! Datadog's spans.

use std::sync::Arc;
use std::time::Duration;

use byoo_contract::Signal;
use byoo_wire::datadog::{AgentPayload, Span};
use prost::Message;
use serde_json::{Map, Value, json};

use crate::vendors::intake::{Batch, Rejection, Request};
use crate::vendors::providers::{cut, object};
use crate::vendors::{Native, NativeKind, Record};

/// Limit: DATADOG, a span's age. Past it: it is dropped under 202.
const OLDEST: Duration = Duration::from_hours(18);
/// Limit: DATADOG, a span's time ahead. Past it: it is dropped under 202.
const FURTHEST_AHEAD: Duration = Duration::from_hours(2);
/// Limit: DATADOG, characters in a span's tag. Past it: it is cut.
const LONGEST_TAG_VALUE: usize = 25_000;

pub(super) fn decode(request: &Request, body: &[u8]) -> Result<Batch, Rejection> {
    let payload = AgentPayload::decode(body).map_err(Rejection::malformed)?;
    let mut records = Vec::new();
    for tracer in payload.tracer_payloads {
        for chunk in tracer.chunks {
            let context = object([
                ("hostname", tracer.hostname.as_str().into()),
                ("env", tracer.env.as_str().into()),
                ("priority", chunk.priority.into()),
                ("dropped", chunk.dropped_trace.into()),
                (
                    "sender",
                    json!({
                        "host": payload.host_name,
                        "env": payload.env,
                        "language": tracer.language_name,
                        "tracer_version": tracer.tracer_version,
                        "container_id": tracer.container_id,
                        "tags": tracer.tags,
                        "chunk_tags": chunk.tags,
                    }),
                ),
            ]);
            records.extend(chunk.spans.into_iter().map(|span| record(span, context.clone())));
        }
    }
    let window = request.window(OLDEST, FURTHEST_AHEAD);
    Ok(Batch::validated(records, 202, |record| {
        (!window.contains(&record.unix_nanos())).then_some("the span is too old or too far ahead")
    }))
}

/// The attributes are the span's `meta`, which are strings, and its `metrics`, which are numbers.
fn record(span: Span, mut fields: Map<String, Value>) -> Record {
    fields.extend(object([
        ("service", span.service.into()),
        ("name", span.name.into()),
        ("resource", span.resource.into()),
        ("type", span.r#type.into()),
        ("trace_id", span.trace_id.into()),
        ("span_id", span.span_id.into()),
        ("parent_id", span.parent_id.into()),
        ("duration", span.duration.into()),
        ("error", span.error.into()),
    ]));
    if !span.span_links.is_empty() {
        fields.insert("span_links".into(), json!(span.span_links));
    }
    if !span.span_events.is_empty() {
        fields.insert("span_events".into(), json!(span.span_events));
    }
    let meta = span.meta.into_iter().map(|(key, text)| (key, Value::from(text)));
    let metrics = span.metrics.into_iter().map(|(key, number)| (key, Native::number(number)));
    let mut attributes: Map<_, _> = meta.chain(metrics).collect();
    attributes.sort_keys();
    attributes.values_mut().for_each(|value| cut(value, LONGEST_TAG_VALUE));
    Record::Native(Native {
        kind: NativeKind::DatadogSpan,
        signal: Signal::Traces,
        unix_nanos: span.start.max(0) as u64,
        attributes: Arc::new(attributes),
        fields,
    })
}
