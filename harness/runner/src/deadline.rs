//! The deadline for an item to arrive, from the config's batch and retry settings.

use std::time::Duration;

use byoo_contract::Period;
use byoo_mocks::vendors::Exchange;
use byoo_subject::exporter_types::{REMOTE_WRITE, slow_to_retry};
use byoo_subject::{Config, Subject};
use serde_json::Value;

/// How long a subject may hold an item back.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct DeliveryDeadline {
    /// Until it first sends it.
    flush: Duration,
    /// Until it tries again after a failure.
    retry: Duration,
    /// The first wait of the exporters whose config leaves their intervals to their defaults.
    first_default_retry: Option<Duration>,
}

/// What the default intervals grow to.
const LONGEST_DEFAULT_RETRY: Duration = Duration::from_secs(30);

impl DeliveryDeadline {
    pub fn of(config: &Config, subject: &Subject) -> Self {
        let period = |value: &Value| Some(value.as_str()?.parse::<Period>().ok()?.0);
        // The real Datadog and Azure exporters keep schedules that no setting changes.
        let fixed = |kind, seconds| {
            let is_used = config.components("exporters", &[kind]).next().is_some();
            Duration::from_secs(if is_used && !subject.is_embedded() { seconds } else { 0 })
        };
        let batches = config.components("processors", &["batch"]);
        let timeouts = batches.filter_map(|batch| period(&batch["timeout"]));
        let queues = config["exporters"].as_object().into_iter().flatten();
        let queues = queues.filter_map(|(_, exporter)| {
            period(&exporter["sending_queue"]["batch"]["flush_timeout"])
        });
        let exporters = config["exporters"].as_object().into_iter().flatten();
        let intervals = exporters.filter_map(|(_, exporter)| {
            let retry = &exporter["retry_on_failure"];
            period(&retry["max_interval"]).or_else(|| Some(period(&retry["initial_interval"])? * 4))
        });
        let first_default = |kinds: &[&str], first| {
            let mut exporters = config.components("exporters", kinds);
            let is_set =
                |exporter: &Value| exporter["retry_on_failure"]["max_interval"].is_string();
            exporters.any(|exporter| !is_set(exporter)).then_some(first)
        };
        // Jitter adds up to half of an interval.
        let backoff = intervals.max().unwrap_or_default() * 3 / 2;
        Self {
            flush: timeouts.chain(queues.max()).sum::<Duration>()
                + fixed("datadog", 6)
                + byoo_config::longest_hold(config),
            retry: backoff.max(fixed("datadog", 10)).max(fixed("azuremonitor", 11)),
            first_default_retry: first_default(&slow_to_retry(subject), Duration::from_secs(5))
                .or(first_default(&REMOTE_WRITE, Duration::ZERO)),
        }
    }

    /// The longest silence that the subject may keep after these requests.
    pub fn after(self, exchanges: impl Iterator<Item = Exchange>) -> Duration {
        let retried: Vec<_> = exchanges.filter(invites_retry).collect();
        let times = || retried.iter().map(|exchange| exchange.at);
        let outage = times().max().zip(times().min()).map(|(last, first)| last - first);
        // An interval grows by half of the one before, so by no more than the time spent waiting.
        let grown = self.first_default_retry.zip(outage).map(|(first, outage)| first + outage);
        let retry = self.retry.max(grown.unwrap_or_default().min(LONGEST_DEFAULT_RETRY) * 3 / 2);
        let waits =
            retried.iter().map(|exchange| exchange.retry_after.unwrap_or_default().max(retry));
        self.flush + waits.max().unwrap_or_default()
    }
}

/// Whether a sender that follows the protocol would send this again.
pub fn invites_retry(exchange: &Exchange) -> bool {
    exchange.refusal.as_ref().map_or(exchange.status.is_none(), |refusal| refusal.retryable)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn seconds(exporters: &Value, subject: &str) -> [f64; 2] {
        let processors =
            json!({ "batch/a": { "timeout": "400ms" }, "batch/b": { "timeout": "1s" } });
        let config = Config(json!({ "processors": processors, "exporters": exporters }));
        let deadline = DeliveryDeadline::of(&config, &subject.parse().unwrap());
        [deadline.flush, deadline.retry].map(|time| time.as_secs_f64())
    }

    #[test]
    fn batches_add_up_and_the_slowest_retry_counts() {
        let retry = |key: &str, time| json!({ "retry_on_failure": { key: time } });
        let both =
            json!({ "a": retry("max_interval", "2s"), "b": retry("initial_interval", "1s") });
        assert_eq!(seconds(&json!({ "a": both["a"] }), "embedded"), [1.4, 3.0]);
        assert_eq!(seconds(&both, "embedded"), [1.4, 6.0]);
    }

    #[test]
    fn only_real_exporters_keep_schedules_of_their_own() {
        assert_eq!(seconds(&json!({ "datadog/a": {} }), "embedded"), [1.4, 0.0]);
        assert_eq!(seconds(&json!({ "datadog/a": {} }), "collector:a"), [7.4, 10.0]);
        assert_eq!(seconds(&json!({ "azuremonitor": {} }), "collector:a"), [1.4, 11.0]);
    }

    #[test]
    fn default_intervals_grow_with_the_outage() {
        let config = Config(json!({ "exporters": { "splunk_hec": {} } }));
        let after = |outage| {
            let first = Exchange::new(None, None);
            let last = Exchange { at: first.at + Duration::from_secs(outage), ..first.clone() };
            DeliveryDeadline::of(&config, &Subject::Embedded).after([first, last].into_iter())
        };
        assert_eq!([1, 15, 240].map(|outage| after(outage).as_secs()), [9, 30, 45]);
    }

    #[test]
    fn a_retry_is_awaited_only_after_a_failure_and_as_long_as_the_vendor_asked() {
        let [flush, retry, asked] = [1, 3, 20].map(Duration::from_secs);
        let after = |status, retry_after| {
            let exchange = Exchange { status, retry_after, ..Exchange::new(None, None) };
            DeliveryDeadline { flush, retry, first_default_retry: None }
                .after([exchange].into_iter())
        };
        assert_eq!(after(Some(200), None), flush);
        assert_eq!(after(None, None), flush + retry);
        assert_eq!(after(None, Some(asked)), flush + asked);
    }
}
