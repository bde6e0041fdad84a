//! The lines that a workload prints. The forwarder adds no attribute, so a line's id is in its text.

use std::borrow::Cow;
use std::sync::Arc;

use byoo_contract::Signal;
use byoo_wire::otlp::proto::LogRecord;
use byoo_wire::otlp::value::{any, text};
use byoo_wire::otlp::{Body, Item};
use jiff::{SignedDuration, Timestamp};

use super::Traffic;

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

    /// The id of the line that `text` contains.
    pub fn id_in(text: &str) -> Option<u32> {
        text.split_once(MARKER)?.1.split(' ').next()?.parse().ok()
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
}
