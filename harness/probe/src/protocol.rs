//! What is spoken on the wire, and how the real Collector's exporter behaves in it.

use byoo_contract::{Provider, Signal};

/// The most items in one of BYOO's batches.
pub const BATCH_ITEMS: u32 = 8192;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    OtlpHttp,
    OtlpGrpc,
    RemoteWrite,
    Hec,
    Datadog,
    Azure,
}

/// What bounds the size of an exporter's requests.
pub enum RequestCap {
    Items(u32),
    /// It cuts a batch at this size, in words.
    Bytes(&'static str),
}

impl Protocol {
    pub fn of(provider: Provider) -> Self {
        match provider {
            Provider::GrafanaCloud | Provider::Kratos | Provider::OtelCollector => Self::OtlpHttp,
            Provider::ServiceNow => Self::OtlpGrpc,
            Provider::KratosThanos | Provider::Prometheus => Self::RemoteWrite,
            Provider::Splunk => Self::Hec,
            Provider::Datadog => Self::Datadog,
            Provider::AzureMonitor => Self::Azure,
        }
    }

    pub fn is_otlp(self) -> bool {
        matches!(self, Self::OtlpHttp | Self::OtlpGrpc)
    }

    pub fn specification(self) -> &'static str {
        match self {
            Self::OtlpHttp => "OTLP specification, OTLP/HTTP",
            Self::OtlpGrpc => "OTLP specification, OTLP/gRPC",
            Self::RemoteWrite => "Prometheus Remote-Write specifications 1.0 and 2.0",
            Self::Hec => "Splunk HTTP Event Collector, as the Collector's exporter uses it",
            Self::Datadog => "Datadog's intake APIs, as the Collector's exporter uses them",
            Self::Azure => "Application Insights' ingestion API, version 2.1",
        }
    }

    /// Whether Collector 0.164 sends a request again after this status. That is not always what
    /// the protocol asks: it drops a remote write at 429, and Azure's data at 502.
    pub fn collector_retries(self, signal: Signal, status: u16) -> bool {
        match (self, signal) {
            (Self::OtlpHttp | Self::OtlpGrpc, _) => matches!(status, 429 | 502..=504),
            (Self::RemoteWrite, _) => status >= 500,
            (Self::Hec, _) => matches!(status, 408 | 409 | 429 | 500..),
            (Self::Datadog, Signal::Logs) => status > 401 && ![403, 413].contains(&status),
            (Self::Datadog, Signal::Metrics) => status > 400 && ![403, 413].contains(&status),
            (Self::Datadog, Signal::Traces) => matches!(status, 408 | 429 | 500..),
            (Self::Azure, _) => matches!(status, 408 | 429 | 439 | 500 | 503),
        }
    }

    pub fn request_cap(self, signal: Signal) -> RequestCap {
        match (self, signal) {
            (Self::OtlpHttp | Self::OtlpGrpc, _) => RequestCap::Items(BATCH_ITEMS),
            (Self::RemoteWrite, _) => RequestCap::Bytes("3 MB before compression"),
            (Self::Hec, _) => RequestCap::Bytes("2 MiB as sent"),
            (Self::Datadog, Signal::Logs) => RequestCap::Items(1000),
            (Self::Datadog, Signal::Metrics) => RequestCap::Bytes("512 kB as sent"),
            (Self::Datadog, Signal::Traces) => RequestCap::Bytes("3.2 MB before compression"),
            (Self::Azure, _) => RequestCap::Items(1024),
        }
    }
}
