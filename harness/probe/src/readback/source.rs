//! The ways to read stored items back.

use std::time::{Duration, Instant};

use byoo_contract::Signal;
use byoo_subject::Secrets;
use byoo_wire::transport::Proxies;

use super::query::{Query, QueryApi};
use super::reading::Reading;
use super::{command, flat, prometheus, search};
use crate::items::TestItems;
use crate::record::Exchange;
use crate::target::Target;

/// The ways to read stored items back.
#[derive(Default)]
pub struct Readback {
    /// An API for one signal, for which it is preferred to the command.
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
        let query = self.query.as_ref().filter(|query| query.api.signal() == signal);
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
            Self::Query(query) => format!("{}, for the marker {marker}", query.shown_url()),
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
    ) -> (Exchange, Option<Reading>) {
        let started = Instant::now();
        let reading = async {
            match self {
                Self::Query(query) => read_api(query, target, proxies, sent).await,
                Self::Command(line) => command::read(line, sent, target.protocol()).await,
            }
        };
        let late = |_| Err(format!("it did not finish within {limit:?}"));
        let items = tokio::time::timeout(limit, reading).await.unwrap_or_else(late);
        let reply = items.as_ref().map_or_else(Clone::clone, |reading| {
            format!("{} of this run's items", reading.found.len())
        });
        let seconds = started.elapsed().as_secs_f64();
        (Exchange { reply: Some(reply), seconds, ..self.plan(sent.marker()) }, items.ok())
    }
}

async fn read_api(
    query: &Query,
    target: &Target,
    proxies: &Proxies,
    sent: &TestItems,
) -> Result<Reading, String> {
    let (api, marker) = (query.connect(target, proxies)?, sent.marker());
    let rows = match query.api {
        QueryApi::Prometheus => return prometheus::read(&api, target, sent).await,
        QueryApi::Loki => search::loki(&api, marker).await,
        QueryApi::VictoriaLogs => search::victoria_logs(&api, marker).await,
        QueryApi::Splunk => search::splunk(&api, marker).await,
        QueryApi::Jaeger => search::jaeger(&api, marker).await,
    }?;
    if !rows.is_empty() && !rows.iter().any(flat::has_id) {
        return Err(format!("none of its {} results has an item's id", rows.len()));
    }
    Ok(flat::compare_as_sent(rows, sent, target.protocol(), true))
}
