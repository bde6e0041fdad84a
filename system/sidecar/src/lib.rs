//! The BYOO sidecar: its supervisor and an embedded telemetry pipeline.
