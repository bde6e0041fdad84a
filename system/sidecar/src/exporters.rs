//! The exporters that send to a vendor.

mod azure;
mod datadog;
pub(crate) mod otlp;
pub(crate) mod remote_write;
mod splunk;
#[cfg(test)]
mod tests;
pub(crate) mod translate;

use byoo_contract::Signal;

use crate::config::{ConfigError, Node};
use crate::exporter::Exporter;

/// Builds an exporter from its settings, for one signal. It does no network I/O.
pub type Factory = fn(&Node, Signal) -> Result<Exporter, ConfigError>;

/// Each exporter's type names, the current one first, and how to build it.
pub const FACTORIES: &[(&[&str], Factory)] = &[
    (&["azuremonitor"], azure::build),
    (&["datadog"], datadog::build),
    (&["prometheus_remote_write", "prometheusremotewrite"], remote_write::build),
    (&["splunk_hec"], splunk::build),
];
