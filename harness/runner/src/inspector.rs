//! Looks at every request that leaves the pod, and at every record in it, on its way to the ledger.

use std::collections::BTreeSet;
use std::sync::Arc;

use byoo_checks::{Tallies, leaks};
use byoo_config::Backend;
use byoo_input::Located;
use byoo_ledger::Destination;
use byoo_mocks::vendors::{Exchange, OtlpRequest, Record, Refusal, Sink};
use byoo_scenario::{Check, Plan};
use byoo_subject::Secrets;
use http::request::Parts;
use parking_lot::Mutex;

use crate::backend;

/// Past this many places with a leak, more say nothing new.
const MOST_LEAKS: usize = 20;

pub struct Inspector {
    pub secrets: Secrets,
    /// The endpoints that a config gives headers of its own, in which it may show a credential.
    backends: Vec<Arc<Backend>>,
    /// Empty unless one of the case's checks needs a tally.
    checks: Vec<Located<Check>>,
    tallies: Mutex<Tallies>,
    leaks: Mutex<BTreeSet<String>>,
}

impl Inspector {
    pub fn new(plan: &Plan) -> Arc<Self> {
        let checks =
            if plan.needs.tallies { plan.case.scenario.expect.clone() } else { Vec::new() };
        let (secrets, tallies, leaks) = Default::default();
        if let Some(own) = plan.case.own.as_ref().filter(|own| own.gives_endpoints) {
            backend::watch_credentials(&own.collector, &secrets);
        }
        let entries = plan.case.scenario.telemetry.iter().filter(|entry| entry.is_from_config);
        let backends = entries.filter_map(|entry| entry.backend.clone()).collect();
        Arc::new(Self { secrets, backends, checks, tallies, leaks })
    }

    /// Looks at a request to `vendor`, or to some other server.
    pub fn inspect(&self, vendor: Option<&Destination>, head: &Parts, body: &[u8]) {
        let own = self
            .backends
            .iter()
            .find(|backend| vendor.is_some_and(|vendor| vendor.name == backend.name));
        let rest = own.map(|backend| backend::without_own_headers(head, backend));
        let found = leaks(&self.secrets, vendor, rest.as_ref().unwrap_or(head), body);
        let mut leaks = self.leaks.lock();
        let room = MOST_LEAKS.saturating_sub(leaks.len());
        leaks.extend(found.into_iter().take(room));
        if let Some(vendor) = vendor {
            self.tallies.lock().add_request(&self.checks, &vendor.name, head, body);
        }
    }

    /// A sink that shows this inspector all that the vendor at `destination` gives `inner`.
    pub fn wrap(
        self: &Arc<Self>,
        destination: Arc<Destination>,
        inner: Arc<dyn Sink>,
    ) -> Arc<dyn Sink> {
        Arc::new(InspectedSink { inspector: self.clone(), destination, inner })
    }

    /// Whether a `metric` check needs a series that has yet to arrive.
    pub fn awaits_series(&self) -> bool {
        self.tallies.lock().await_series(&self.checks)
    }

    /// Takes the tallies, and the places that held a credential.
    pub fn finish(&self) -> (Tallies, BTreeSet<String>) {
        (std::mem::take(&mut self.tallies.lock()), std::mem::take(&mut self.leaks.lock()))
    }
}

struct InspectedSink {
    inspector: Arc<Inspector>,
    destination: Arc<Destination>,
    inner: Arc<dyn Sink>,
}

impl InspectedSink {
    fn tally(&self, records: &[Record], were_stored: bool) {
        let Inspector { checks, tallies, .. } = &*self.inspector;
        let mut tallies = tallies.lock();
        for record in records.iter().take_while(|_| !checks.is_empty()) {
            tallies.add_record(checks, &self.destination.name, record, were_stored);
        }
    }
}

impl Sink for InspectedSink {
    fn received(&self, head: &Parts, body: &[u8]) {
        self.inspector.inspect(Some(&self.destination), head, body);
    }

    fn settle_signals(&self, records: &mut [Record]) {
        self.inner.settle_signals(records);
    }

    fn stored(&self, records: Vec<Record>) {
        self.tally(&records, true);
        self.inner.stored(records);
    }

    fn stored_otlp(&self, request: &OtlpRequest) {
        if self.inspector.checks.is_empty() {
            self.inner.stored_otlp(request);
        } else {
            self.stored(request.records());
        }
    }

    fn refused(&self, records: Vec<Record>, refusal: &Refusal) {
        self.tally(&records, false);
        self.inner.refused(records, refusal);
    }

    fn exchanged(&self, exchange: &Exchange) {
        self.inner.exchanged(exchange);
    }
}
