//! The table of supported providers.

use crate::Signal::{Logs, Metrics, Traces};
use crate::{SecretShape, Signal, named_enum};

named_enum! {
    /// A kind of observability backend that a tenant can register.
    pub enum Provider {
        /// Application Insights' ingestion API.
        AzureMonitor = "AZURE_MONITOR",
        /// Datadog's intake APIs.
        Datadog = "DATADOG",
        /// OTLP/HTTP with basic authentication.
        GrafanaCloud = "GRAFANA_CLOUD",
        /// OTLP/HTTP with a client certificate.
        Kratos = "KRATOS",
        /// Prometheus remote write into Thanos.
        KratosThanos = "KRATOS_THANOS",
        /// OTLP/HTTP with a bearer token.
        OtelCollector = "OTEL_COLLECTOR",
        /// Prometheus remote write.
        Prometheus = "PROMETHEUS",
        /// OTLP/gRPC with an access token.
        ServiceNow = "SERVICENOW",
        /// Splunk's HTTP Event Collector.
        Splunk = "SPLUNK",
    }
}

impl Provider {
    /// The signals that the provider takes.
    pub const fn signals(self) -> &'static [Signal] {
        match self {
            Self::AzureMonitor | Self::Datadog | Self::GrafanaCloud | Self::OtelCollector => {
                Signal::ALL
            }
            Self::Kratos => &[Logs, Traces],
            Self::KratosThanos | Self::Prometheus => &[Metrics],
            Self::ServiceNow => &[Traces],
            Self::Splunk => &[Logs],
        }
    }

    /// Whether the provider takes `signal`.
    pub fn supports(self, signal: Signal) -> bool {
        self.signals().contains(&signal)
    }

    /// The secret that an endpoint needs in order to take `signals`.
    pub fn secret_shape(self, signals: &[Signal]) -> SecretShape {
        match self {
            Self::AzureMonitor => {
                SecretShape::Fields(&["instrumentationKey", "applicationId", "liveEndpoint"])
            }
            Self::GrafanaCloud => SecretShape::Fields(&["instanceId", "apiKey"]),
            Self::Kratos if signals.contains(&Logs) => {
                SecretShape::Fields(&["collectorId", "clientCert", "clientKey"])
            }
            Self::Kratos => SecretShape::Fields(&["clientCert", "clientKey"]),
            Self::KratosThanos | Self::Prometheus => SecretShape::Tls,
            Self::Datadog | Self::OtelCollector | Self::ServiceNow | Self::Splunk => {
                SecretShape::Text
            }
        }
    }

    /// Every supported pair of provider and signal.
    pub fn cells() -> impl Iterator<Item = (Self, Signal)> {
        Self::ALL
            .iter()
            .flat_map(|&provider| provider.signals().iter().map(move |&signal| (provider, signal)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_guide_has_eighteen_cells() {
        assert_eq!(Provider::cells().count(), 18);
    }
}
