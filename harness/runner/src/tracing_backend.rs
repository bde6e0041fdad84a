//! A Lightstep project: the operator's own tracing backend, which the agent's spans go to.

use std::sync::Arc;

use byoo_contract::{Provider, SecretValue, Signal};
use byoo_ledger::Destination;
use byoo_mocks::gateway::Gateway;
use byoo_mocks::vendors::{Record, Refusal, Sink, Vendor, VendorError, VendorOptions};
use byoo_wire::otlp::value::{attribute, text};
use byoo_wire::otlp::{Body, Item};
use parking_lot::Mutex;

use crate::inspector::Inspector;

pub struct TracingBackend {
    spans: Arc<Spans>,
    _vendor: Vendor,
}

#[derive(Default)]
struct Spans(Mutex<Vec<Record>>);

impl Sink for Spans {
    fn stored(&self, records: Vec<Record>) {
        self.0.lock().extend(records);
    }

    fn refused(&self, _: Vec<Record>, _: &Refusal) {}
}

impl TracingBackend {
    pub fn open(
        endpoint: &str,
        token: &str,
        gateway: &Gateway,
        inspector: &Arc<Inspector>,
    ) -> Result<Self, VendorError> {
        let (provider, token) = (Provider::ServiceNow, SecretValue::Text(token.into()));
        inspector.secrets.add_of(endpoint, &token);
        let destination = Arc::new(Destination {
            name: endpoint.into(),
            provider,
            signals: vec![Signal::Traces],
        });
        let options = VendorOptions {
            provider,
            secret: Some(token),
            endpoint: Some(endpoint.into()),
            ..VendorOptions::default()
        };
        let spans = Arc::new(Spans::default());
        Ok(Self {
            _vendor: Vendor::open(options, gateway, inspector.wrap(destination, spans.clone()))?,
            spans,
        })
    }

    pub fn has_span(&self, name: &str, service: &str) -> bool {
        let service = attribute("service.name", text(service));
        self.spans.0.lock().iter().any(|record| {
            matches!(record, Record::Otlp(Item { origin, body: Body::Span(span) })
                if span.name == name && origin.resource.attributes.contains(&service))
        })
    }
}
