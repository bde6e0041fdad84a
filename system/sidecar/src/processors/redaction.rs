//! `redaction`: masks the parts of attributes and log bodies that match a pattern.

use std::sync::Arc;

use byoo_contract::Signal;
use byoo_wire::otlp::proto::{AnyValue, KeyValue};
use byoo_wire::otlp::value::{self, Value};
use byoo_wire::otlp::{self, Body, Item};
use serde::Deserialize;

use super::matching::Pattern;
use super::{Processor, Stage};
use crate::Batch;
use crate::config::{ConfigError, Node};
use crate::telemetry::Meter;

const MASK: &str = "****";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Redaction {
    allow_all_keys: bool,
    blocked_values: Vec<Pattern>,
}

pub fn build(settings: &Node, _: Signal, _: &Meter) -> Result<Stage, ConfigError> {
    let redaction = settings.read::<Redaction>()?;
    if !redaction.allow_all_keys {
        return Err(ConfigError::new("only `true` is supported").within("allow_all_keys"));
    }
    Ok(Stage::Edit(Box::new(redaction)))
}

impl Processor for Redaction {
    fn process(&self, batch: Batch) -> Batch {
        // A batch is well formed. Were it not, passing it on would leak what should be masked.
        let mut items = otlp::decode_items(batch.signal, &batch.bytes).unwrap_or_default();
        for neighbours in items.chunk_by_mut(|one, next| Arc::ptr_eq(&one.origin, &next.origin)) {
            let mut origin = otlp::Origin::clone(&neighbours[0].origin);
            self.mask_attributes(&mut origin.resource.attributes);
            self.mask_attributes(&mut origin.scope.attributes);
            let origin = Arc::new(origin);
            for item in neighbours {
                item.origin = origin.clone();
                self.mask_item(item);
            }
        }
        Batch { items: items.len(), bytes: otlp::encode_items(batch.signal, items).into(), ..batch }
    }
}

impl Redaction {
    fn mask_item(&self, item: &mut Item) {
        self.mask_attributes(item.attributes_mut());
        match &mut item.body {
            Body::Log(log) => log.body.iter_mut().for_each(|body| self.mask_body(body)),
            Body::Span(span) => {
                span.events
                    .iter_mut()
                    .for_each(|event| self.mask_attributes(&mut event.attributes));
            }
            Body::Point(_) => {}
        }
    }

    /// As in the Collector, only an attribute that is a string is looked at.
    fn mask_attributes(&self, attributes: &mut [KeyValue]) {
        let values = attributes.iter_mut().filter_map(|pair| pair.value.as_mut());
        values
            .filter(|any| matches!(any.value, Some(Value::StringValue(_))))
            .for_each(|any| self.mask(any));
    }

    fn mask_body(&self, body: &mut AnyValue) {
        match &mut body.value {
            Some(Value::ArrayValue(array)) => {
                array.values.iter_mut().for_each(|any| self.mask_body(any));
            }
            Some(Value::KvlistValue(map)) => {
                map.values
                    .iter_mut()
                    .filter_map(|pair| pair.value.as_mut())
                    .for_each(|any| self.mask_body(any));
            }
            _ => self.mask(body),
        }
    }

    fn mask(&self, any: &mut AnyValue) {
        for Pattern(pattern) in &self.blocked_values {
            let text = value::to_text(any.value.as_ref());
            if pattern.is_match(&text) {
                any.value = Some(value::text(pattern.replace_all(&text, MASK)));
            }
        }
    }
}
