//! The three kinds of telemetry, and the two transports that carry them.

use crate::named_enum;

named_enum! {
    /// A kind of telemetry.
    pub enum Signal {
        /// Log records.
        Logs = "LOGS",
        /// Metric data points.
        Metrics = "METRICS",
        /// Spans.
        Traces = "TRACES",
    }
}

impl Signal {
    /// The spelling in pipeline names and URL paths.
    pub const fn lowercase(self) -> &'static str {
        match self {
            Self::Logs => "logs",
            Self::Metrics => "metrics",
            Self::Traces => "traces",
        }
    }
}

named_enum! {
    /// How a workload sends OTLP to its sidecar. It never changes how the sidecar exports.
    #[derive(Default)]
    pub enum Protocol {
        /// OTLP/HTTP.
        #[default]
        Http = "HTTP",
        /// OTLP/gRPC.
        Grpc = "GRPC",
    }
}
