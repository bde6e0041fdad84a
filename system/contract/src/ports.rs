//! The ports that a sidecar listens on inside its pod.

/// The OTLP/gRPC receiver.
pub const OTLP_GRPC: u16 = 14357;
/// The OTLP/HTTP receiver, which the container log forwarder also uses.
pub const OTLP_HTTP: u16 = 14358;
/// The health check, at `/health`.
pub const HEALTH: u16 = 13133;
/// The collector's own `otelcol_*` metrics.
pub const COLLECTOR_METRICS: u16 = 18888;
/// The supervisor's `byoo_*` metrics.
pub const SUPERVISOR_METRICS: u16 = 19090;
/// The metric subset, when it is on.
pub const METRIC_SUBSET: u16 = 19091;
