//! `probabilistic_sampler`: keeps the logs and spans that the Collector would, and marks them as
//! it does.

mod decision;
mod threshold;
mod trace_state;

use byoo_contract::Signal;
use byoo_wire::otlp::value::{self, Value};
use byoo_wire::protobuf::{Writer, child, fields, find};
use decision::{Decision, Evidence, Marks, Mode, Rule};
use serde::Deserialize;
use threshold::{Randomness, Threshold};
use trace_state::TraceState;

use super::actions::{attribute, edit_attributes};
use super::{Processor, Stage};
use crate::Batch;
use crate::config::{ConfigError, Node};
use crate::splice::{self, EachItem, Item, Packer};
use crate::telemetry::Meter;

const THRESHOLD_KEY: &str = "sampling.threshold";
const RANDOMNESS_KEY: &str = "sampling.randomness";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    #[serde(default)]
    sampling_percentage: f32,
    #[serde(default)]
    hash_seed: u32,
    #[serde(default)]
    mode: Mode,
    fail_closed: Option<bool>,
    sampling_precision: Option<u32>,
    #[serde(default)]
    attribute_source: Source,
    from_attribute: Option<String>,
    sampling_priority: Option<String>,
}

#[derive(Default, PartialEq, Deserialize)]
enum Source {
    #[default]
    #[serde(rename = "traceID")]
    TraceId,
    #[serde(rename = "record")]
    Record,
}

pub fn build(settings: &Node, signal: Signal, _: &Meter) -> Result<Stage, ConfigError> {
    if signal == Signal::Metrics {
        return Err(ConfigError::new("it takes only logs and traces"));
    }
    let settings: Settings = settings.read()?;
    let precision = settings.sampling_precision.unwrap_or(4);
    ConfigError::unless(matches!(precision, 1..=14), "sampling_precision", "use 1 to 14")?;
    let percentage = settings.sampling_percentage;
    let usable = percentage == 0.0 || f64::from(percentage) / 100.0 >= threshold::LEAST_PROBABILITY;
    let problem = "it must be zero, or at least 100 / 2^56";
    ConfigError::unless(usable && percentage.is_finite(), "sampling_percentage", problem)?;
    let rule = Rule::new(settings.mode, percentage, precision, settings.hash_seed);
    Ok(Stage::Edit(Box::new(Sampler { settings, precision, rule })))
}

struct Sampler {
    settings: Settings,
    precision: u32,
    rule: Rule,
}

impl Processor for Sampler {
    fn process(&self, batch: Batch) -> Batch {
        let sample =
            if batch.signal == Signal::Logs { Self::sample_log } else { Self::sample_span };
        let each = |item: Item<'_>, out: &mut Packer<'_>| sample(self, item, out);
        splice::edit(&batch, 0, &mut EachItem(each))
    }
}

impl Sampler {
    fn decide(&self, evidence: &Evidence<'_>) -> Decision {
        self.rule.decide(evidence, self.settings.fail_closed.unwrap_or(true))
    }

    fn sample_log(&self, item: Item<'_>, out: &mut Packer<'_>) {
        let log = item.field.bytes;
        let get = |key: &str| attribute(log, item.attributes, key);
        let mark = |key| match get(key) {
            Some(Value::StringValue(text)) => text,
            _ => String::new(),
        };
        let trace_id = trace_id(child(log, 9));
        let named =
            self.settings.from_attribute.as_deref().and_then(get).map(|value| match value {
                Value::BytesValue(bytes) => bytes,
                other => value::to_text(Some(&other)).as_bytes().to_vec(),
            });
        let by_id = trace_id.filter(|_| self.settings.attribute_source == Source::TraceId);
        let percentage = match self.settings.sampling_priority.as_deref().and_then(get) {
            Some(Value::DoubleValue(percentage)) => percentage,
            Some(Value::IntValue(percentage)) => percentage as f64,
            _ => 0.0,
        };
        let evidence = Evidence {
            trace_id,
            hashed: by_id.map(|id| &id[..]).or(named.as_deref().filter(|bytes| !bytes.is_empty())),
            marks: Marks::parse(&mark(THRESHOLD_KEY), &mark(RANDOMNESS_KEY)),
            priority: Threshold::for_probability(percentage / 100.0, self.precision),
            marks_missing_randomness: false,
        };
        let marks = match self.decide(&evidence) {
            Decision::Drop => return,
            Decision::Keep => return out.keep(item),
            Decision::Mark(marks) => marks,
        };
        let changes = [
            (RANDOMNESS_KEY, marks.randomness.map(Randomness::text)),
            (THRESHOLD_KEY, marks.threshold.map(Threshold::text)),
        ];
        out.put(item, log.len() + 64, |out| {
            edit_attributes(log, item.attributes, out, |attributes| {
                for (key, text) in changes {
                    let Some(text) = text else { continue };
                    let mark = value::attribute(key, value::text(text));
                    match attributes.iter_mut().find(|pair| pair.key == key) {
                        Some(present) => *present = mark,
                        None => attributes.push(mark),
                    }
                }
            });
        });
    }

    fn sample_span(&self, item: Item<'_>, out: &mut Packer<'_>) {
        let span = item.field.bytes;
        let state = TraceState::parse(find(span, 3).map_or("", |field| field.text()));
        let trace_id = trace_id(child(span, 1));
        let priority = match attribute(span, item.attributes, "sampling.priority") {
            Some(Value::IntValue(priority)) => Some(priority as f64),
            Some(Value::DoubleValue(priority)) => Some(priority),
            Some(Value::StringValue(priority)) => priority.parse().ok(),
            _ => None,
        };
        let forced = |priority| if priority > 0.0 { Threshold::ALWAYS } else { Threshold::NEVER };
        let evidence = Evidence {
            trace_id,
            hashed: trace_id.map(|id| &id[..]),
            marks: state.as_ref().map(|state| state.marks),
            priority: priority.filter(|percentage| *percentage >= 0.0).map(forced),
            marks_missing_randomness: true,
        };
        match (self.decide(&evidence), state) {
            (Decision::Drop, _) => {}
            (Decision::Mark(marks), Some(state)) => {
                out.put(item, span.len() + 32, |out| {
                    for field in fields(span).filter(|field| field.number != 3) {
                        out.extend_from_slice(field.raw);
                    }
                    out.put_bytes(3, state.text_with(marks));
                });
            }
            _ => out.keep(item),
        }
    }
}

/// An id of all zeros is no id.
fn trace_id(bytes: &[u8]) -> Option<&[u8; 16]> {
    bytes.try_into().ok().filter(|id| *id != &[0; 16])
}
