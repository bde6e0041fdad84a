//! Mock vendors, a GPU cluster and synthetic workloads that surround a BYOO sidecar.

pub mod cluster;
pub mod federation;
pub mod gateway;
pub mod node;
pub mod pki;
pub mod vendors;
pub mod workloads;
