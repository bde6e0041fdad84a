//! Finds out what an endpoint stored.
//!
//! A source gives each item that it shows as the item that was sent, changed in whatever the
//! source shows to be different.

mod command;
mod query;

use std::time::{Duration, Instant};

use byoo_contract::Signal;
use byoo_subject::Secrets;
use byoo_wire::otlp::Item;

pub use self::query::Query;
use super::Probe;
use super::record::Exchange;
use super::stock::Stock;

/// The most that one reading may give, and the longest that it may take.
const MOST_BYTES: usize = 64 << 20;
const LONGEST_READING: Duration = Duration::from_secs(30);

/// The ways to read stored items back.
#[derive(Default)]
pub struct Readback {
    /// An API for metrics. For them it is preferred to the command.
    pub query: Option<Query>,
    /// A shell command for any signal.
    pub command: Option<String>,
    /// How long items may take to become readable.
    pub wait: Duration,
}

#[derive(Clone, Copy)]
pub enum Source<'a> {
    Query(&'a Query),
    Command(&'a str),
}

/// Stored items, each with its id.
type Items = Vec<(u32, Item)>;

impl Readback {
    pub(super) fn source(&self, signal: Signal) -> Option<Source<'_>> {
        let query = self.query.as_ref().filter(|_| signal == Signal::Metrics);
        query.map(Source::Query).or(self.command.as_deref().map(Source::Command))
    }

    pub(super) fn hide_in(&self, secrets: &mut Secrets) {
        self.query.iter().for_each(|query| query.hide_in(secrets));
    }
}

impl Source<'_> {
    /// The reading that would be made. A command's text is left out, as it may hold a credential.
    pub fn plan(self, marker: &str) -> Exchange {
        let request = match self {
            Self::Query(query) => query.describe(marker),
            Self::Command(_) => format!("--readback-cmd, for the marker {marker}"),
        };
        Exchange { request, bytes: 0, reply: None, seconds: 0.0 }
    }

    /// Reads once. If that gives no items, the exchange's reply says why; it is not yet redacted.
    pub async fn read(self, probe: &Probe, stock: &Stock) -> (Exchange, Option<Items>) {
        let (started, limit) = (Instant::now(), probe.timeout.unwrap_or(LONGEST_READING));
        let reading = async {
            match self {
                Self::Query(query) => query.read(probe, stock).await,
                Self::Command(line) => {
                    command::read(line, stock, probe.target.protocol().is_otlp()).await
                }
            }
        };
        let late = |_| Err(format!("it did not finish within {limit:?}"));
        let items = tokio::time::timeout(limit, reading).await.unwrap_or_else(late);
        let reply = items
            .as_ref()
            .map_or_else(Clone::clone, |it| format!("{} of this run's items", it.len()));
        let seconds = started.elapsed().as_secs_f64();
        (Exchange { reply: Some(reply), seconds, ..self.plan(stock.marker()) }, items.ok())
    }
}
