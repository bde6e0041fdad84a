//! The settings that make a subject wait, which scaled time must shorten all together.

use std::time::Duration;

use serde_json::Value;

use crate::config::{Config, type_of};
use crate::exporter_types::{GRPC, OTHER_HTTP, REMOTE_WRITE};
use crate::overlay::{Rules, set};
use crate::time_scale::TimeScale;

/// The real ones keep schedules that no setting changes.
const RETRYING_IF_EMBEDDED: [&str; 2] = ["azuremonitor", "datadog"];
/// Components that hold no item back for a time.
const WITHOUT_WAITS: [&str; 17] = [
    "attributes",
    "count",
    "debug",
    "filter",
    "forward",
    "groupbyattrs",
    "logchunk",
    "metrics_transform",
    "metricstransform",
    "nop",
    "probabilistic_sampler",
    "prometheus",
    "redaction",
    "resource",
    "routing",
    "span",
    "transform",
];

/// A timeout that is scaled below this would end requests that are merely on their way.
const SHORTEST_TIMEOUT: Duration = Duration::from_millis(200);

/// Settings that are lengths of time, each by its path in the config.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Waits(Vec<(Vec<String>, Duration)>);

impl Waits {
    /// Those in a subject's `effective` settings, or the reason why they are not all of its waits.
    pub fn of(effective: &Config, is_embedded: bool, rules: Rules) -> Result<Self, String> {
        let mut waits = Self::default();
        for section in ["processors", "exporters"] {
            for id in effective.ids_in_use(section) {
                for key in keys_of(type_of(id), is_embedded, rules)? {
                    let path: Vec<_> = [section, id].into_iter().chain(key.split('.')).collect();
                    let value = path.iter().fold(&effective.0, |parent, key| &parent[key]);
                    let path = path.into_iter().map(String::from).collect();
                    match value.as_u64() {
                        Some(nanos) => waits.0.push((path, Duration::from_nanos(nanos))),
                        None if key.starts_with("sending_queue") => {}
                        None => return Err(format!("`print-config` gives no `{key}` for `{id}`")),
                    }
                }
            }
        }
        waits.0.sort();
        Ok(waits)
    }

    /// The most that they can be shortened.
    pub fn fastest(&self) -> TimeScale {
        let timeouts = self.0.iter().filter(|(path, length)| {
            path[0] == "exporters" && path[2] == "timeout" && !length.is_zero()
        });
        let factors = timeouts.map(|(_, length)| length.div_duration_f64(SHORTEST_TIMEOUT) as u32);
        TimeScale::new(factors.min().unwrap_or(u32::MAX))
    }

    pub fn shortened(&self, scale: TimeScale) -> Self {
        Self(self.0.iter().map(|(path, length)| (path.clone(), scale.shorten(*length))).collect())
    }

    pub fn write_to(&self, config: &mut Value) {
        for (path, length) in &self.0 {
            let path: Vec<_> = path.iter().map(String::as_str).collect();
            set(config, &path, format!("{}ns", length.as_nanos()).into());
        }
    }
}

/// The settings that hold all the waits of a type of component.
fn keys_of(kind: &str, is_embedded: bool, rules: Rules) -> Result<Vec<&'static str>, String> {
    let mut retrying = vec![
        "retry_on_failure.initial_interval",
        "retry_on_failure.max_interval",
        "retry_on_failure.max_elapsed_time",
        "sending_queue.batch.flush_timeout",
    ];
    let is = |kinds: &[&str]| kinds.contains(&kind);
    Ok(match kind {
        "batch" => vec!["timeout"],
        "memory_limiter" => vec!["check_interval"],
        _ if is(&WITHOUT_WAITS) => Vec::new(),
        _ if is(&GRPC) && rules.breaks_connections && !is_embedded => {
            return Err("gRPC reconnects on a schedule of its own".into());
        }
        // In some releases, such as 0.155, the timeout also ends the retries.
        _ if is(&REMOTE_WRITE) && !is_embedded => {
            retrying.push("timeout");
            retrying
        }
        _ if is(&GRPC) || is(&REMOTE_WRITE) || is(&OTHER_HTTP) => retrying,
        _ if is(&RETRYING_IF_EMBEDDED) && is_embedded => retrying,
        _ => return Err(format!("`{kind}` may keep a schedule of its own")),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const SECOND: u64 = 1_000_000_000;

    fn waits(exporter: &str, processor: &str, rules: Rules) -> Result<Waits, String> {
        let retry = json!({
            "initial_interval": 5 * SECOND, "max_interval": 30 * SECOND, "max_elapsed_time": 0,
        });
        let pipeline = json!({ "processors": [processor], "exporters": [exporter] });
        let effective = json!({
            "processors": { processor: { "timeout": SECOND }, "tail_sampling/unused": {} },
            "exporters": { exporter: { "timeout": 5 * SECOND, "retry_on_failure": retry } },
            "service": { "pipelines": { "logs": pipeline } },
        });
        Waits::of(&Config(effective), false, rules)
    }

    #[test]
    fn one_factor_divides_every_wait_and_no_limit_stays_none() {
        let mut config = json!({ "exporters": { "otlp/a": null } });
        let waits = waits("otlp/a", "batch", Rules::default()).unwrap();
        waits.shortened(TimeScale::new(50)).write_to(&mut config);
        let retry = json!({
            "initial_interval": "100000000ns", "max_elapsed_time": "0ns", "max_interval": "600000000ns",
        });
        assert_eq!(config["exporters"], json!({ "otlp/a": { "retry_on_failure": retry } }));
        assert_eq!(config["processors"], json!({ "batch": { "timeout": "20000000ns" } }));
    }

    #[test]
    fn a_timeout_that_ends_retries_bounds_the_factor() {
        let fastest = |kind| waits(kind, "batch", Rules::default()).unwrap().fastest().factor();
        assert_eq!([fastest("prometheusremotewrite"), fastest("splunk_hec")], [25, u32::MAX]);
    }

    #[test]
    fn a_schedule_that_no_setting_changes_is_named() {
        let plain = Rules::default();
        let breaking = Rules { breaks_connections: true, ..plain };
        assert!(waits("datadog", "batch", plain).unwrap_err().contains("`datadog`"));
        assert!(waits("otlp", "tail_sampling", plain).unwrap_err().contains("`tail_sampling`"));
        assert!(waits("otlp", "batch", breaking).unwrap_err().contains("reconnects"));
        assert!(waits("otlp_http", "batch", breaking).is_ok());
    }
}
