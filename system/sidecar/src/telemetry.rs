//! The collector's account of itself: `service.telemetry`.

mod logs;
mod metrics;
mod traces;

use std::io;

use byoo_contract::Signal;
use indexmap::IndexMap;
use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use crate::config::{ConfigError, Node};
use crate::server::serve;
pub use metrics::{Counter, Histogram, Meter};
pub use traces::Tracer;

/// How the names of `otelcol_*` metrics end for each signal.
pub const fn noun(signal: Signal) -> &'static str {
    match signal {
        Signal::Logs => "log_records",
        Signal::Metrics => "metric_points",
        Signal::Traces => "spans",
    }
}

/// A list of pairs, which the Collector takes as a map or as `name` and `value` entries.
#[derive(Clone, Default)]
pub(crate) struct Pairs(pub Vec<(String, String)>);

impl Pairs {
    /// Removes `key` from `node` and reads it.
    pub fn take(node: &mut Node, key: &str) -> Result<Self, ConfigError> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Pair {
            name: String,
            #[serde(default)]
            value: String,
        }
        let pairs = match node.take(key).unwrap_or_default() {
            list @ Node::List(_) => list
                .read::<Vec<Pair>>()
                .map(|pairs| pairs.into_iter().map(|it| (it.name, it.value)).collect()),
            map => map.read::<IndexMap<String, String>>().map(Vec::from_iter),
        };
        pairs.map(Self).map_err(|error| error.within(key))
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
            let router = meter.router(&self.resource);
            tokio::spawn(serve(&endpoint, router, CancellationToken::new())?);
        }
        self.traces.start(&self.resource).map_err(io::Error::other)
    }
}
