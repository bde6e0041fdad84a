//! The endpoints that a function or task refers to.

use byoo_contract::Signal;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

/// At most one endpoint for each signal.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct TelemetryIds {
    /// Where logs go.
    #[serde(rename = "logsTelemetryId", skip_serializing_if = "Option::is_none")]
    pub logs: Option<Uuid>,
    /// Where metrics go.
    #[serde(rename = "metricsTelemetryId", skip_serializing_if = "Option::is_none")]
    pub metrics: Option<Uuid>,
    /// Where traces go.
    #[serde(rename = "tracesTelemetryId", skip_serializing_if = "Option::is_none")]
    pub traces: Option<Uuid>,
}

impl TelemetryIds {
    /// Sends `signal` to the endpoint `id`.
    pub fn attach(&mut self, signal: Signal, id: Uuid) {
        match signal {
            Signal::Logs => self.logs = Some(id),
            Signal::Metrics => self.metrics = Some(id),
            Signal::Traces => self.traces = Some(id),
        }
    }

    /// The attached signals with their endpoints: logs, then metrics, then traces.
    pub fn attached(self) -> impl Iterator<Item = (Signal, Uuid)> {
        let slots = [self.logs, self.metrics, self.traces];
        Signal::ALL.iter().zip(slots).filter_map(|(&signal, id)| Some((signal, id?)))
    }

    /// `None` if nothing is attached, since the API refuses an empty object.
    pub fn unless_empty(self) -> Option<Self> {
        (self != Self::default()).then_some(self)
    }
}
