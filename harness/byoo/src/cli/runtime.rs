//! The runtime that the harness and its mocks run on.

use tokio::runtime::Runtime;

/// Starts it, with room for many sockets.
pub fn runtime() -> std::io::Result<Runtime> {
    byoo_wire::transport::install_crypto_provider();
    // Each case holds a few dozen sockets.
    byoo_sidecar::raise_descriptor_limit(10_240);
    Runtime::new()
}
