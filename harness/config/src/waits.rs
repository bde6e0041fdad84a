//! The components that hold telemetry back for a time of their own, besides `batch`.

use std::collections::BTreeSet;
use std::time::Duration;

use byoo_contract::Period;
use serde_json::Value;

use crate::tree::{entries, type_of};

/// A setting that says how long a type of component waits.
struct Wait {
    section: &'static str,
    types: &'static [&'static str],
    key: &'static str,
    default_seconds: u64,
    /// How many such waits pass before its output is whole.
    rounds: u32,
}

const SHORT: Duration = Duration::from_secs(1);

const WAITS: [Wait; 4] = [
    Wait {
        section: "processors",
        types: &["tail_sampling"],
        key: "decision_wait",
        default_seconds: 30,
        rounds: 2,
    },
    Wait {
        section: "processors",
        types: &["groupbytrace"],
        key: "wait_duration",
        default_seconds: 1,
        rounds: 1,
    },
    // It starts each new counter at zero.
    Wait {
        section: "connectors",
        types: &["span_metrics", "spanmetrics"],
        key: "metrics_flush_interval",
        default_seconds: 60,
        rounds: 2,
    },
    Wait {
        section: "connectors",
        types: &["service_graph", "servicegraph"],
        key: "metrics_flush_interval",
        default_seconds: 60,
        rounds: 2,
    },
];

impl Wait {
    fn length(&self, settings: &Value) -> Duration {
        let written = settings[self.key].as_str().and_then(|text| text.parse::<Period>().ok());
        written.map_or(Duration::from_secs(self.default_seconds), |period| period.0)
    }
}

/// Shortens each wait in `config`, and says which it did. A case sends all of a trace at once, so
/// that changes no result. A value that is no length of time stays, for the subject to refuse.
pub fn shorten(config: &mut Value) -> BTreeSet<String> {
    let mut shortened = BTreeSet::new();
    for wait in &WAITS {
        let all = config.get_mut(wait.section).and_then(Value::as_object_mut).into_iter().flatten();
        for (id, settings) in all.filter(|(id, _)| wait.types.contains(&type_of(id))) {
            let written = &settings[wait.key];
            let is_valid = written.is_null()
                || written.as_str().is_some_and(|text| text.parse::<Period>().is_ok());
            if is_valid
                && wait.length(settings) > SHORT
                && (settings.is_object() || settings.is_null())
            {
                settings[wait.key] = Period(SHORT).to_string().into();
                shortened.insert(format!("`{}` of `{id}` is {}", wait.key, Period(SHORT)));
            }
        }
    }
    shortened
}

/// How long those components together may hold back what comes of an item.
pub fn longest_hold(config: &Value) -> Duration {
    let longest = |wait: &Wait| {
        let all =
            entries(&config[wait.section]).filter(|(id, _)| wait.types.contains(&type_of(id)));
        all.map(|(_, settings)| wait.length(settings).saturating_mul(wait.rounds))
            .max()
            .unwrap_or_default()
    };
    WAITS.iter().map(longest).fold(Duration::ZERO, Duration::saturating_add)
}
