//! The collector's account of itself: `service.telemetry`.

mod logs;
mod meter;
mod metrics;
mod traces;

use std::io;

use byoo_contract::Signal;
use indexmap::IndexMap;
pub use meter::{Counter, Histogram, Meter};
use tokio_util::sync::CancellationToken;
pub use traces::Tracer;

use crate::config::{ConfigError, Node, Pairs};
use crate::server::serve;

/// How the names of `otelcol_*` metrics end for each signal.
pub const fn noun(signal: Signal) -> &'static str {
    match signal {
        Signal::Logs => "log_records",
        Signal::Metrics => "metric_points",
        Signal::Traces => "spans",
    }
}

/// The settings under `service.telemetry`.
pub(crate) struct Settings {
    pub logs: logs::Settings,
    metrics: metrics::Settings,
    traces: traces::Settings,
    resource: Vec<(String, String)>,
}

impl Settings {
    pub fn read(mut node: Node) -> Result<Self, ConfigError> {
        let mut resource = IndexMap::from([
            ("service.name".to_owned(), "byoo-collector".to_owned()),
            ("service.version".to_owned(), env!("CARGO_PKG_VERSION").to_owned()),
            ("service.instance.id".to_owned(), hex::encode(rand::random::<[u8; 16]>())),
        ]);
        let mut given = node.take("resource").unwrap_or_default();
        let within_resource = |error: ConfigError| error.within("resource");
        resource.extend(Pairs::take(&mut given, "attributes").map_err(within_resource)?.0);
        resource.extend(given.read::<IndexMap<String, String>>().map_err(within_resource)?);
        resource.retain(|_, value| !value.is_empty());

        let traces = traces::Settings::read(node.take("traces").unwrap_or_default());
        let settings = Self {
            logs: node.take_as("logs")?,
            metrics: node.take_as("metrics")?,
            traces: traces.map_err(|error| error.within("traces"))?,
            resource: resource.into_iter().collect(),
        };
        node.finish().map(|()| settings)
    }

    /// Serves the metrics until the process ends, and starts exporting traces.
    pub fn start(self, meter: &Meter) -> io::Result<Tracer> {
        for endpoint in self.metrics.endpoints() {
            let router = metrics::router(meter, &self.resource);
            tokio::spawn(serve(&endpoint, router, CancellationToken::new())?);
        }
        self.traces.start(&self.resource).map_err(io::Error::other)
    }
}
