//! Spans as the trace intake takes them: grouped by trace, under a description of their process.

use std::borrow::Cow;
use std::ops::Range;

use byoo_wire::otlp::proto::status::StatusCode;
use byoo_wire::protobuf::Writer;

use super::naming::{Conventions, normalise_tag};
use super::span_tags::{ENVIRONMENT, SpanTags, write_meta, write_metric};
use super::{low_bits, resource};
use crate::exporters::translate::{Attributes, HashMap, Packer, Resource, Span, resources};

/// A trace larger than this goes in several chunks, so that no request has to pass its limit.
const CHUNK_BYTES: usize = 256 * 1024;

/// Says that the trace was kept by the OTLP ingest's sampler, which keeps everything.
const DECISION: (&str, &str) = ("_dd.p.dm", "-9");

/// The fields of `AgentPayload` that describe the sender.
pub fn preamble(host: &str) -> Vec<u8> {
    let mut out = Vec::new();
    out.put_bytes(1, host);
    out.put_bytes(2, "none");
    out.put_bytes(7, concat!("byoo-", env!("CARGO_PKG_VERSION")));
    // The traces and errors per second that the Agent's samplers aim at.
    out.put_double(8, 10.0);
    out.put_double(9, 10.0);
    out
}

/// A span that lacks only the tags that depend on the rest of its trace.
struct Draft<'a> {
    trace_id: u64,
    id: u64,
    parent_id: u64,
    service: Cow<'a, str>,
    encoded: Range<usize>,
}

pub fn translate(batch: &[u8], default_host: &str, packer: &mut Packer) {
    let mut encoded = Vec::new();
    for resource in resources(batch) {
        encoded.clear();
        let mut drafts = draft(&resource, &mut encoded, packer);
        drafts.sort_by_key(|draft| draft.trace_id);
        let process = describe_process(&resource.attributes, default_host);
        let mut payload = Payload { process, chunks: Vec::new(), spans: 0, packer };
        for trace in drafts.chunk_by(|a, b| a.trace_id == b.trace_id) {
            payload.add_trace(trace, &encoded);
        }
    }
}

fn draft<'a>(resource: &Resource<'a>, out: &mut Vec<u8>, packer: &mut Packer) -> Vec<Draft<'a>> {
    let mut drafts = Vec::new();
    for scope in resource.scopes() {
        let mut tags = SpanTags::new(&resource.attributes, &scope);
        for span in scope.items().map(Span::read) {
            let [trace_id, id, parent_id] = [span.trace_id, span.id, span.parent_id].map(low_bits);
            if trace_id == 0 || id == 0 {
                packer.fail("Datadog needs a span id, and the low half of a trace id");
                continue;
            }
            let conventions = Conventions { span: &span, resource: &resource.attributes };
            let (service, operation) = (conventions.service(), conventions.operation());
            let span_type = conventions.span_type();
            let subject = conventions.resource_name(&span_type);
            let start = out.len();
            out.put_bytes(1, &*service);
            out.put_bytes(2, &*operation);
            out.put_bytes(3, if subject.is_empty() { &*operation } else { &*subject });
            let is_error = u64::from(span.status == StatusCode::Error);
            let numbers = [trace_id, id, parent_id, span.start, span.duration(), is_error];
            for (field, number) in (4..).zip(numbers).filter(|(_, number)| *number != 0) {
                out.put_varint(field, number);
            }
            out.put_bytes(12, &*span_type);
            tags.write(out, conventions, &span_type);
            drafts.push(Draft { trace_id, id, parent_id, service, encoded: start..out.len() });
        }
    }
    drafts
}

/// One chunk of a process's spans, on its way to be packed.
struct Payload<'a> {
    process: Vec<u8>,
    chunks: Vec<u8>,
    spans: usize,
    packer: &'a mut Packer,
}

impl Payload<'_> {
    fn add_trace(&mut self, trace: &[Draft<'_>], encoded: &[u8]) {
        let services: HashMap<u64, &str> =
            trace.iter().map(|span| (span.id, &*span.service)).collect();
        let mut rest = trace.iter().enumerate().peekable();
        while rest.peek().is_some() {
            self.chunks.put_message_near(6, 512, |out| {
                out.put_varint(1, 1); // The priority that means "keep".
                write_pair(out, 4, DECISION);
                write_pair(out, 4, ("_dd.otlp_sr", "1.00"));
                while let Some((index, span)) = rest.next_if(|_| out.len() < CHUNK_BYTES) {
                    self.spans += 1;
                    out.put_message_near(3, 512, |out| {
                        out.extend_from_slice(&encoded[span.encoded.clone()]);
                        if index == 0 {
                            write_meta(out, DECISION.0, DECISION.1);
                        }
                        if services.get(&span.parent_id) != Some(&&*span.service) {
                            write_metric(out, "_top_level", 1.0);
                        }
                    });
                }
            });
            // A request can be cut only between two `TracerPayload`s, so each chunk has its own.
            self.flush();
        }
    }

    fn flush(&mut self) {
        if self.spans > 0 {
            self.packer.push(std::mem::take(&mut self.spans), |out| {
                out.put_message_near(5, self.chunks.len(), |out| {
                    out.extend_from_slice(&self.process);
                    out.append(&mut self.chunks);
                });
            });
        }
    }
}

/// The fields of `TracerPayload` but its chunks.
fn describe_process(attributes: &Attributes<'_>, default_host: &str) -> Vec<u8> {
    let tag = |keys: &[&str]| {
        keys.iter().find_map(|key| attributes.text(key)).map(normalise_tag).unwrap_or_default()
    };
    let mut out = Vec::new();
    for (field, text) in [
        (1, tag(&["container.id"])),
        (2, tag(&["telemetry.sdk.language"])),
        (4, format!("otlp-{}", tag(&["telemetry.sdk.version"])).into()),
        (8, tag(ENVIRONMENT)),
        (9, resource::host(attributes).unwrap_or(default_host.into())),
        (10, tag(&["service.version"])),
    ] {
        if !text.is_empty() {
            out.put_bytes(field, &*text);
        }
    }
    let mut container = resource::container_tags(attributes);
    for (key, value) in
        attributes.iter().filter(|(key, it)| resource::is_container_tag(key) && !it.is_blank())
    {
        container
            .entry(key.trim_start_matches(resource::CUSTOM_CONTAINER_PREFIX))
            .or_insert(value.text());
    }
    if !container.is_empty() {
        let tags: Vec<_> = container.iter().map(|(key, value)| format!("{key}:{value}")).collect();
        write_pair(&mut out, 7, ("_dd.tags.container", &tags.join(",")));
    }
    out
}

fn write_pair(out: &mut Vec<u8>, field: u32, (key, value): (&str, &str)) {
    out.put_message(field, |out| {
        out.put_bytes(1, key);
        out.put_bytes(2, value);
    });
}
