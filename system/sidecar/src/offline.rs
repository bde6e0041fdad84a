//! An exporter without its queue or connections, for a caller that sends the requests itself.

use std::time::Duration;

use byoo_contract::Signal;
use bytes::Bytes;
use http::HeaderMap;
use indexmap::IndexMap;
use serde_json::Value;

use crate::config::{ConfigError, Node, expand};
use crate::exporter::{Call, Request};
use crate::outputs::{self, Output};
use crate::queue::{Queued, Remote};
use crate::{Batch, extensions};

/// An exporter that makes requests and sends none.
pub struct OfflineExporter(Box<Queued>);

impl OfflineExporter {
    /// Builds the exporter `id` from its settings, with the extension that authenticates it.
    pub fn new(
        signal: Signal,
        id: &str,
        settings: Value,
        authenticator: Option<(String, Value)>,
    ) -> Result<Self, ConfigError> {
        let mut enabled = IndexMap::new();
        if let Some((id, settings)) = authenticator {
            let extension = factory(extensions::FACTORIES, &id)?(&expanded(settings)?)?;
            enabled.insert(id, extension);
        }
        match factory(&outputs::factories(), id)?.build(expanded(settings)?, signal, &enabled)? {
            Output::Queued(queued) => Ok(Self(queued)),
            Output::Local(_) => Err(ConfigError::at(id, "it sends no requests")),
        }
    }

    /// The HTTP requests for a batch. gRPC has none: its message is the batch itself.
    pub fn calls(&mut self, batch: &Batch) -> Option<Vec<Call>> {
        let Remote::Http(vendor) = &self.0.remote else { return None };
        let requests = self.0.encoder.encode(batch).requests;
        Some(requests.iter().map(|request| vendor.address(request)).collect())
    }

    /// The headers that carry its credential.
    pub fn credentials(&self) -> HeaderMap {
        let mut headers = self.0.shared.headers.clone();
        if let Remote::Http(vendor) = &self.0.remote {
            let empty = Request { body: Bytes::new(), items: 0, mark: 0, records: Vec::new() };
            let own = vendor.address(&empty).headers;
            let secret = own.iter().filter(|(_, value)| value.is_sensitive());
            headers.extend(secret.map(|(name, value)| (name.clone(), value.clone())));
        }
        headers
    }

    /// How long one attempt may take.
    pub fn timeout(&self) -> Duration {
        self.0.shared.timeout
    }

    /// How many requests it has in flight at most.
    pub fn concurrency(&self) -> usize {
        self.0.shared.consumers
    }
}

fn factory<F: Copy>(known: &[(&[&str], F)], id: &str) -> Result<F, ConfigError> {
    let kind = id.split('/').next().unwrap_or_default();
    let found = known.iter().find(|(names, _)| names.contains(&kind));
    found.map(|(_, factory)| *factory).ok_or_else(|| ConfigError::at(id, "unknown type"))
}

fn expanded(settings: Value) -> Result<Node, ConfigError> {
    let mut node = settings.into();
    expand(&mut node, &|_| None).map(|()| node)
}
