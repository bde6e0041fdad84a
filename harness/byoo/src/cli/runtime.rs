//! The runtime that the harness and its mocks run on.

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::runtime::Runtime;

/// Starts it, with room for many sockets.
pub fn runtime() -> std::io::Result<Runtime> {
    byoo_wire::transport::install_crypto_provider();
    // Each case holds a few dozen sockets, and the usual soft limit is 1,024.
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = current.map(|now| now.max(maximum.unwrap_or(u64::MAX).min(10_240)));
    setrlimit(Resource::Nofile, Rlimit { current: wanted, maximum }).ok();
    Runtime::new()
}
