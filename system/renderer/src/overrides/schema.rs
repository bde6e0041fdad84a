//! The keys that an operator can override, and their translation to a Collector's spelling.

use std::sync::LazyLock;

use Kind::{Count, Duration, Number, Object, OneOf, Switch, Text, Texts};
use regex::Regex;
use serde_json::{Map, Value};

use crate::text::literal;

/// What a key holds.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    Switch,
    Count,
    Number,
    Duration,
    Text,
    Texts,
    OneOf(&'static [&'static str]),
    /// Keys as a Collector spells them. `limitMiB` finds `limit_mib`.
    Object(&'static [(&'static str, Kind)]),
}

const SIZER: Kind = OneOf(&["requests", "items", "bytes"]);
const MODE: Kind = OneOf(&["hash_seed", "proportional", "equalizing"]);

const RETRY: Kind = Object(&[
    ("enabled", Switch),
    ("initial_interval", Duration),
    ("max_interval", Duration),
    ("max_elapsed_time", Duration),
]);

const QUEUE_BATCH: Kind = Object(&[
    ("flush_timeout", Duration),
    ("sizer", OneOf(&["items", "bytes"])),
    ("min_size", Count),
    ("max_size", Count),
]);

const QUEUE: Kind = Object(&[
    ("enabled", Switch),
    ("num_consumers", Count),
    ("queue_size", Count),
    ("sizer", SIZER),
    ("storage", Text),
    ("block_on_overflow", Switch),
    ("wait_for_result", Switch),
    ("batch", QUEUE_BATCH),
]);

const BATCH: Kind = Object(&[
    ("timeout", Duration),
    ("send_batch_size", Count),
    ("send_batch_max_size", Count),
    ("metadata_keys", Texts),
    ("metadata_cardinality_limit", Count),
]);

const MEMORY_LIMITER: Kind = Object(&[
    ("check_interval", Duration),
    ("limit_mib", Count),
    ("spike_limit_mib", Count),
    ("limit_percentage", Count),
    ("spike_limit_percentage", Count),
]);

const TRACE_SAMPLING: Kind = Object(&[
    ("sampling_percentage", Number),
    ("mode", MODE),
    ("hash_seed", Count),
    ("fail_closed", Switch),
]);

const LOG_SAMPLING: Kind = Object(&[
    ("sampling_percentage", Number),
    ("mode", MODE),
    ("hash_seed", Count),
    ("fail_closed", Switch),
    ("sampling_priority", Text),
    ("attribute_source", OneOf(&["traceID", "record"])),
    ("from_attribute", Text),
]);

const EXPORTER: Kind =
    Object(&[("timeout", Duration), ("retry_on_failure", RETRY), ("sending_queue", QUEUE)]);

pub(super) const OVERRIDES: Kind = Object(&[
    ("exporter_helper", EXPORTER),
    ("memory_limiter", MEMORY_LIMITER),
    ("batch", BATCH),
    ("log_batch", BATCH),
    ("trace_sampling", TRACE_SAMPLING),
    ("log_sampling", LOG_SAMPLING),
    ("platform_metrics_federation", Object(&[("enabled", Switch), ("target", Text)])),
]);

static GO_DURATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(0|([0-9]*\.?[0-9]+(ns|us|µs|ms|s|m|h))+)$").expect("the pattern is valid")
});

impl Kind {
    /// Checks `value`, found at `path`, and spells it for a Collector. Null stands for not set.
    pub(super) fn translate(self, value: &Value, path: &str) -> Result<Value, String> {
        let translated = match (self, value) {
            (_, Value::Null) => Some(Value::Null),
            (_, Value::String(text)) if text.trim().is_empty() => Some(Value::Null),
            (Switch, Value::Bool(_)) | (Number, Value::Number(_)) => Some(value.clone()),
            (Count, _) => value.as_u64().map(Value::from),
            (Duration, Value::String(text)) => GO_DURATION.is_match(text).then(|| value.clone()),
            (Text, Value::String(text)) => Some(literal(text.trim()).into()),
            (Texts, Value::Array(items)) => {
                items.iter().map(|item| item.as_str().map(literal)).collect()
            }
            (OneOf(choices), Value::String(text)) => choices
                .iter()
                .find(|choice| choice.eq_ignore_ascii_case(text))
                .map(|&choice| choice.into()),
            (Object(known), Value::Object(given)) => Some(translate_keys(known, given, path)?),
            _ => None,
        };
        translated.ok_or_else(|| format!("{path} must be {}, not {value}", self.description()))
    }

    fn description(self) -> String {
        match self {
            Switch => "true or false".into(),
            Count => "a whole number from 0 up".into(),
            Number => "a number".into(),
            Duration => "a length of time such as \"400ms\"".into(),
            Text => "a string".into(),
            Texts => "a list of strings".into(),
            OneOf(choices) => format!("one of {}", choices.join(", ")),
            Object(_) => "an object".into(),
        }
    }
}

/// Unknown keys are skipped, because an agent can be newer than its sidecars.
fn translate_keys(
    known: &[(&str, Kind)],
    given: &Map<String, Value>,
    path: &str,
) -> Result<Value, String> {
    let mut translated = Map::new();
    for (key, value) in given {
        let same = |name: &str| name.replace('_', "").eq_ignore_ascii_case(&key.replace('_', ""));
        if let Some(&(name, kind)) = known.iter().find(|(name, _)| same(name)) {
            let value = kind.translate(value, &format!("{path}.{key}"))?;
            if !value.is_null() {
                translated.insert(name.into(), value);
            }
        }
    }
    Ok(if translated.is_empty() { Value::Null } else { translated.into() })
}
