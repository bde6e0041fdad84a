//! The cluster agent, which turns deployments into pods with a BYOO sidecar.
