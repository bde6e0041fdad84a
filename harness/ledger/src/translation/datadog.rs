//! Items as Datadog's logs, points and spans.

mod common;
mod logs;
mod points;
mod sketch;
mod spans;

use byoo_wire::otlp::{Body, Item};

use super::expected::Translation;

pub fn translate(item: &Item, previous: Option<&Item>, out: &mut Translation) {
    match &item.body {
        Body::Log(log) => logs::translate(&item.origin, log, out),
        Body::Span(span) => spans::translate(&item.origin, span, out),
        Body::Point(point) => {
            let previous = match previous.map(|item| &item.body) {
                Some(Body::Point(previous)) => Some(&previous.point),
                _ => None,
            };
            points::translate(&item.origin, point, previous, out);
        }
    }
}
