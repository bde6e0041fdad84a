//! Mock vendors, a GPU cluster and synthetic workloads that surround a BYOO sidecar.
