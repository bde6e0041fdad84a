//! The ways to read stored items back. Each gives an item that it finds as the one that was
//! sent, changed in whatever it shows to be different.

use std::time::{Duration, Instant};

use byoo_contract::Signal;
use byoo_subject::Secrets;
use byoo_wire::transport::Proxies;

use super::command;
use super::query::Query;
use crate::items::{Found, TestItems};
use crate::record::Exchange;
use crate::target::Target;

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

impl Readback {
    pub(crate) fn source(&self, signal: Signal) -> Option<Source<'_>> {
        let query = self.query.as_ref().filter(|_| signal == Signal::Metrics);
        query.map(Source::Query).or(self.command.as_deref().map(Source::Command))
    }

    pub(crate) fn hide_in(&self, secrets: &mut Secrets) {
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
    pub async fn read(
        self,
        target: &Target,
        proxies: &Proxies,
        limit: Duration,
        sent: &TestItems,
    ) -> (Exchange, Option<Found>) {
        let started = Instant::now();
        let reading = async {
            match self {
                Self::Query(query) => query.read(target, proxies, sent).await,
                Self::Command(line) => command::read(line, sent, target.protocol().is_otlp()).await,
            }
        };
        let late = |_| Err(format!("it did not finish within {limit:?}"));
        let items = tokio::time::timeout(limit, reading).await.unwrap_or_else(late);
        let reply = items
            .as_ref()
            .map_or_else(Clone::clone, |it| format!("{} of this run's items", it.len()));
        let seconds = started.elapsed().as_secs_f64();
        (Exchange { reply: Some(reply), seconds, ..self.plan(sent.marker()) }, items.ok())
    }
}
