//! Works out when a subject reached a limit in an outage, and which setting that was.
//!
//! The ledger says what was lost. The subject's own counters only end the search early and help
//! to name the cause, since some exporters count what they drop as sent.

use std::ops::Range;
use std::time::{Duration, Instant};

use byoo_contract::Period;
use byoo_ledger::FirstLoss;
use byoo_mocks::workloads::Reply;
use byoo_subject::{Config, TimeScale};
use serde_json::Value;

use crate::exporter_metrics::ExporterMetrics;
use crate::workload::SentRequest;

const DEFAULT_GIVE_UP: Duration = Duration::from_mins(5);
/// An exporter gives up once its next attempt would be too late. By default that is this far off.
const LONGEST_RETRY: Duration = Duration::from_secs(45);
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);
const DEFAULT_QUEUE_SIZE: u64 = 1000;
/// An SDK gives up on a request after this long.
const SDK_TIMEOUT: Duration = Duration::from_secs(10);
/// A request can be refused a little after the counter has risen for it.
const REPLY_LAG: Duration = Duration::from_millis(300);

/// What the exporters of a config say about outages.
#[derive(Debug, Clone, Default)]
#[expect(clippy::struct_excessive_bools, reason = "each is independent of the others")]
pub struct Settings {
    /// Each one's time to give up, unless it never does.
    give_up: Vec<Duration>,
    has_no_retries: bool,
    has_no_queue: bool,
    smallest_queue: u64,
    /// The real remote write exporter's timeout, which also ends its retries.
    remote_write_timeout: Option<Duration>,
    has_only_remote_write: bool,
    limits_memory_in_mib: bool,
}

impl Settings {
    pub fn of(config: &Config, is_embedded: bool) -> Self {
        let period = |value: &Value, default| match value {
            Value::Number(zero) if zero.as_u64() == Some(0) => Duration::ZERO,
            _ => value
                .as_str()
                .and_then(|text| text.parse().ok())
                .map_or(default, |Period(length)| length),
        };
        let is_remote_write = |id: &str| id.replace('_', "").starts_with("prometheusremotewrite");
        let mut ids = config.ids_in_use("exporters");
        ids.retain(|id| config["exporters"].get(id).is_some());
        ids.retain(|id| {
            !["debug", "nop", "prometheus"].contains(&id.split('/').next().unwrap_or(id))
        });
        let exporters = || ids.iter().map(|id| &config["exporters"][id]);
        let queues =
            || exporters().flat_map(|one| [&one["sending_queue"], &one["remote_write_queue"]]);
        let give_up = exporters()
            .map(|one| period(&one["retry_on_failure"]["max_elapsed_time"], DEFAULT_GIVE_UP));
        let real_remote_write = ids.iter().filter(|id| is_remote_write(id) && !is_embedded);
        let mut limiters = config.components("processors", &["memory_limiter"]);
        Self {
            give_up: give_up.filter(|time| !time.is_zero()).collect(),
            has_no_retries: exporters().any(|one| one["retry_on_failure"]["enabled"] == false),
            has_no_queue: queues().any(|queue| queue["enabled"] == false),
            smallest_queue: queues()
                .filter_map(|queue| queue["queue_size"].as_u64())
                .fold(DEFAULT_QUEUE_SIZE, u64::min),
            remote_write_timeout: real_remote_write
                .map(|id| period(&config["exporters"][id]["timeout"], DEFAULT_TIMEOUT))
                .min(),
            has_only_remote_write: ids.iter().all(|id| is_remote_write(id)),
            limits_memory_in_mib: limiters.any(|limiter| !limiter["limit_mib"].is_null()),
        }
    }

    fn queue(&self) -> &'static str {
        if self.has_no_queue {
            "sending_queue.enabled"
        } else if self.has_only_remote_write {
            "remote_write_queue.queue_size"
        } else {
            "sending_queue.queue_size"
        }
    }

    /// What made an exporter give up on a request after trying for so long.
    fn retries(&self, tried: Duration, was_counted: bool) -> &'static str {
        let first_to_give_up = self.give_up.iter().copied().min().unwrap_or(Duration::MAX);
        let is_timeout = |timeout| timeout < first_to_give_up && tried <= timeout * 2;
        if self.has_no_retries {
            "retry_on_failure.enabled"
        } else if self.remote_write_timeout.is_some_and(is_timeout) {
            "timeout"
        } else if tried + LONGEST_RETRY * 11 / 10 >= first_to_give_up && was_counted {
            "retry_on_failure.max_elapsed_time"
        } else {
            "the exporter's own schedule"
        }
    }
}

/// The moment at which a subject could hold no more.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Limit {
    pub at: Instant,
    pub setting: &'static str,
    /// Whether it comes after a length of time, whatever the load.
    pub is_a_time: bool,
}

/// What was seen during one outage.
pub struct Watched {
    pub period: Range<Instant>,
    pub scale: TimeScale,
    pub requests: Vec<SentRequest>,
    pub exited: Option<Instant>,
    /// The machine's longest delay, in production's time.
    pub longest_delay: Duration,
    pub fell_behind: bool,
    settings: Settings,
    deepest_queue: u64,
    gave_up: Option<Instant>,
    /// When the subject first counted items that found its queue full.
    overflowed: Option<Instant>,
    refused: Option<Instant>,
}

impl Watched {
    pub fn new(began: Instant, scale: TimeScale, settings: Settings) -> Self {
        let (requests, exited, longest_delay, fell_behind) = Default::default();
        let (deepest_queue, gave_up, overflowed, refused) = Default::default();
        let period = began..began;
        Self {
            period,
            scale,
            requests,
            exited,
            longest_delay,
            fell_behind,
            settings,
            deepest_queue,
            gave_up,
            overflowed,
            refused,
        }
    }

    /// Notes the subject's counters, and whether the workload has been refused.
    pub fn note(&mut self, metrics: ExporterMetrics, was_refused: bool, now: Instant) {
        self.deepest_queue = self.deepest_queue.max(metrics.queue_size.unwrap_or(0));
        self.gave_up = self.gave_up.or((metrics.send_failed > 0).then_some(now));
        self.overflowed = self.overflowed.or((metrics.enqueue_failed > 0).then_some(now));
        self.refused = self.refused.or(was_refused.then_some(now));
    }

    /// How far into the outage an instant is, in production's time.
    pub fn time_of(&self, instant: Instant) -> Duration {
        self.scale.lengthen(instant.saturating_duration_since(self.period.start))
    }

    /// When items found the queue full and the workload was not told, so that they were dropped.
    fn dropped_at_queue(&self) -> Option<Instant> {
        self.overflowed.filter(|&full| self.refused.is_none_or(|told| told > full + 2 * REPLY_LAG))
    }

    pub fn has_counted_a_drop(&self) -> bool {
        self.gave_up.is_some() || self.dropped_at_queue().is_some()
    }

    pub fn queue_was_nearly_full(&self) -> bool {
        self.deepest_queue >= self.settings.smallest_queue * 4 / 5
    }

    /// Whether a longer outage would show nothing more.
    pub fn has_reached_limit(&self, now: Instant) -> bool {
        let last_to_give_up = self.settings.give_up.iter().max().copied();
        // Exporters that never give up hold a full queue for ever.
        let end = last_to_give_up.or(self.refused.map(|told| self.time_of(told)));
        self.gave_up.is_some()
            || self.dropped_at_queue().is_some_and(|full| now > full + REPLY_LAG)
            || end.is_some_and(|end| self.time_of(now) > end.mul_f64(1.1) + SDK_TIMEOUT)
    }

    pub fn first_refusal(&self) -> Option<Limit> {
        let refused = self.requests.iter().filter_map(|SentRequest { open, reply, .. }| {
            let why = match reply {
                Reply::Refused(why) => why.as_str(),
                _ if self.scale.lengthen(open.end - open.start) > SDK_TIMEOUT => "queue",
                Reply::Indeterminate(why) => why,
                Reply::Acknowledged => return None,
            };
            Some((open.start, why))
        });
        let (at, why) = refused.min()?;
        let setting = match why {
            _ if why.contains("memory") && self.settings.limits_memory_in_mib => {
                "memory_limiter.limit_mib"
            }
            _ if why.contains("memory") => "memory_limiter.limit_percentage",
            _ if why.contains("queue") || self.settings.has_no_queue => self.settings.queue(),
            _ if self.exited.is_some() => EXITED,
            _ => UNKNOWN,
        };
        Some(Limit { at, setting, is_a_time: false })
    }

    /// The earliest of the ledger's `losses`. A request that was tried is lost at its last attempt,
    /// since a vendor that had been back by then would have stored it.
    pub fn first_loss(&self, losses: &[FirstLoss]) -> Option<Limit> {
        let at_queue = |at| Limit { at, setting: self.settings.queue(), is_a_time: false };
        let mut limits = Vec::new();
        if let Some(at) = self.exited.filter(|_| !losses.is_empty() && !self.has_counted_a_drop()) {
            return Some(Limit { at, setting: EXITED, is_a_time: false });
        }
        for FirstLoss { signal, abandoned, never_sent } in losses {
            limits.extend(abandoned.as_ref().map(|tried| {
                let length = self.scale.lengthen(tried.end - tried.start);
                let setting = self.settings.retries(length, self.gave_up.is_some());
                Limit { at: tried.end, setting, is_a_time: true }
            }));
            let held = |request: &&SentRequest| {
                request.signal == *signal && never_sent.is_some_and(|id| request.ids.contains(&id))
            };
            limits.extend(self.requests.iter().find(held).map(|request| {
                let limit = at_queue(request.open.end);
                if self.overflowed.is_some() { limit } else { Limit { setting: UNKNOWN, ..limit } }
            }));
            limits.extend(self.dropped_at_queue().map(at_queue));
        }
        limits.into_iter().min_by_key(|limit| limit.at)
    }

    /// How much of its rate the workload had reached by `until`, if it was more than a moment late.
    pub fn share_of_rate_until(&self, until: Instant) -> Option<f64> {
        let last = self.requests.iter().rfind(|request| request.open.start < until)?;
        let began = self.requests.first()?.due;
        let is_late = last.open.start > last.due + Duration::from_secs(1);
        is_late.then(|| (last.due - began).div_duration_f64(last.open.start - began))
    }
}

const EXITED: &str = "the subject exited";
const UNKNOWN: &str = "unknown";
