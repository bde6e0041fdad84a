//! Renders a BYOO sidecar's Collector configuration and secret files.
