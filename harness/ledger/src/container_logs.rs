//! Follows the lines that a workload prints. The forwarder adds no attribute, so a line's id is in
//! its text.

use std::borrow::Cow;
use std::sync::Arc;

use byoo_contract::{Provider, Signal};
use byoo_mocks::vendors::Record;
use byoo_mocks::workloads::Traffic;
use byoo_wire::otlp::proto::LogRecord;
use byoo_wire::otlp::value::{any, text};
use byoo_wire::otlp::{Body, Item};
use jiff::{SignedDuration, Timestamp};

use super::{Changes, Destination, LedgerSummary, SeriesTracker, SignalLedger};

const MARKER: &str = "container-line-";
/// One line in so many is long enough for the runtime to split.
const LONG_EVERY: u32 = 40;

/// What a workload's containers print.
#[derive(Clone, Copy)]
pub struct Lines {
    count: u32,
    began: Timestamp,
}

impl Lines {
    /// So many lines, from a minute ago.
    pub fn new(count: u32) -> Self {
        let began = Timestamp::from_second(Timestamp::now().as_second() - 60).unwrap_or_default();
        Self { count, began }
    }

    /// When line `id` is printed, and its text.
    pub fn line(self, id: u32) -> (Timestamp, String) {
        // Characters of several bytes put some splits inside one.
        let padding = "模型 ".repeat(if is_long(id) { 3000 } else { 0 });
        let at = self.began + SignedDuration::from_millis((id % 59_000).into());
        (at, format!("{MARKER}{id} stdout F \"naïve\"\t{padding}end"))
    }
}

fn is_long(id: u32) -> bool {
    id % LONG_EVERY == 1
}

impl Traffic for Lines {
    fn signal(&self) -> Signal {
        Signal::Logs
    }

    fn count(&self) -> u32 {
        self.count
    }

    fn item(&self, id: u32) -> Item {
        let (at, line) = self.line(id);
        let record = LogRecord {
            time_unix_nano: at.as_nanosecond() as u64,
            body: Some(any(text(line))),
            ..LogRecord::default()
        };
        Item { origin: Arc::default(), body: Body::Log(record) }
    }

    fn kind(&self, id: u32) -> Cow<'_, str> {
        if is_long(id) { "split-container-line" } else { "container-line" }.into()
    }

    fn previous(&self, _: u32) -> Option<u32> {
        None
    }

    fn point_at(&self, _: u32, _: u64) -> Option<u32> {
        None
    }
}

/// The account of lines that must be forwarded.
pub struct ContainerLogs(pub SignalLedger);

impl ContainerLogs {
    /// A book for `lines`, which should reach `provider` with only these `changes`.
    pub fn new(provider: Provider, lines: Lines, changes: Changes) -> Self {
        Self(SignalLedger::new(provider, Arc::new(lines), changes))
    }
}

impl SeriesTracker for ContainerLogs {
    fn claim(&self, _: &Destination, record: &Record) -> bool {
        if record.signal() != Signal::Logs {
            return false;
        }
        let json = record.to_json().to_string();
        let id = json.split_once(MARKER).and_then(|(_, rest)| rest.split(' ').next()?.parse().ok());
        let Some(id) = id.filter(|&id| id < self.0.traffic().count()) else { return false };
        self.0.store(id, record);
        true
    }

    fn is_settled(&self) -> bool {
        self.0.is_settled()
    }

    fn close(&self, summary: &mut LedgerSummary) {
        // The subject's counters cover both ways in.
        let over_otlp = summary.accounts.remove(&Signal::Logs).unwrap_or_default();
        self.0.close(summary);
        *summary.accounts.entry(Signal::Logs).or_default() += over_otlp;
    }
}
