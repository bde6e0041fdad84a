//! Log records and spans, read in place. An id that is absent or all zeros is empty.

use byoo_wire::otlp::proto::span::SpanKind;
use byoo_wire::otlp::proto::status::StatusCode;
use byoo_wire::protobuf::fields;

use super::batch::id;
use super::{Attributes, Value};

#[derive(Default)]
pub struct Log<'a> {
    /// When it happened, or else when it was observed, or else 0.
    pub time: u64,
    pub severity: i32,
    pub severity_text: &'a str,
    pub body: Value<'a>,
    pub attributes: Attributes<'a>,
    pub trace_id: &'a [u8],
    pub span_id: &'a [u8],
    pub event_name: &'a str,
}

impl<'a> Log<'a> {
    pub fn read(message: &'a [u8]) -> Self {
        let (mut log, mut observed) = (Self::default(), 0);
        for field in fields(message) {
            match field.number {
                1 => log.time = field.scalar,
                2 => log.severity = field.scalar as i32,
                3 => log.severity_text = field.text(),
                5 => log.body = Value::read(field.bytes),
                6 => log.attributes.read(field.bytes),
                9 => log.trace_id = id(field.bytes),
                10 => log.span_id = id(field.bytes),
                11 => observed = field.scalar,
                12 => log.event_name = field.text(),
                _ => {}
            }
        }
        if log.time == 0 {
            log.time = observed;
        }
        log
    }
}

#[derive(Default)]
pub struct Span<'a> {
    pub trace_id: &'a [u8],
    pub id: &'a [u8],
    pub parent_id: &'a [u8],
    pub trace_state: &'a str,
    pub name: &'a str,
    pub kind: SpanKind,
    pub start: u64,
    pub end: u64,
    pub attributes: Attributes<'a>,
    pub events: Vec<Event<'a>>,
    pub links: Vec<Link<'a>>,
    pub status: StatusCode,
    pub status_message: &'a str,
}

impl<'a> Span<'a> {
    pub fn read(message: &'a [u8]) -> Self {
        let mut span = Self::default();
        for field in fields(message) {
            match field.number {
                1 => span.trace_id = id(field.bytes),
                2 => span.id = id(field.bytes),
                3 => span.trace_state = field.text(),
                4 => span.parent_id = id(field.bytes),
                5 => span.name = field.text(),
                6 => span.kind = (field.scalar as i32).try_into().unwrap_or_default(),
                7 => span.start = field.scalar,
                8 => span.end = field.scalar,
                9 => span.attributes.read(field.bytes),
                11 => span.events.push(Event::read(field.bytes)),
                13 => span.links.push(Link::read(field.bytes)),
                15 => span.read_status(field.bytes),
                _ => {}
            }
        }
        span
    }

    fn read_status(&mut self, message: &'a [u8]) {
        for field in fields(message) {
            match field.number {
                2 => self.status_message = field.text(),
                3 => self.status = (field.scalar as i32).try_into().unwrap_or_default(),
                _ => {}
            }
        }
    }

    /// Its length in nanoseconds, or 0 if it ends before it starts.
    pub fn duration(&self) -> u64 {
        self.end.saturating_sub(self.start)
    }
}

#[derive(Default)]
pub struct Event<'a> {
    pub time: u64,
    pub name: &'a str,
    pub attributes: Attributes<'a>,
    pub dropped_attributes: u64,
}

impl<'a> Event<'a> {
    fn read(message: &'a [u8]) -> Self {
        let mut event = Self::default();
        for field in fields(message) {
            match field.number {
                1 => event.time = field.scalar,
                2 => event.name = field.text(),
                3 => event.attributes.read(field.bytes),
                4 => event.dropped_attributes = field.scalar,
                _ => {}
            }
        }
        event
    }

    pub fn is_exception(&self) -> bool {
        self.name == "exception"
    }
}

#[derive(Default)]
pub struct Link<'a> {
    pub trace_id: &'a [u8],
    pub span_id: &'a [u8],
    pub trace_state: &'a str,
    pub attributes: Attributes<'a>,
    pub dropped_attributes: u64,
}

impl<'a> Link<'a> {
    fn read(message: &'a [u8]) -> Self {
        let mut link = Self::default();
        for field in fields(message) {
            match field.number {
                1 => link.trace_id = id(field.bytes),
                2 => link.span_id = id(field.bytes),
                3 => link.trace_state = field.text(),
                4 => link.attributes.read(field.bytes),
                5 => link.dropped_attributes = field.scalar,
                _ => {}
            }
        }
        link
    }
}
