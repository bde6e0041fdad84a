//! The vocabulary that every part of BYOO shares: providers, signals, secret shapes and launch
//! settings. This crate does no I/O.

mod enrichment;
pub mod launch;
mod named;
mod period;
pub mod platform_metrics;
pub mod ports;
mod provider;
pub mod screening;
mod secret;
mod signal;
pub mod typo;

pub use enrichment::EnrichmentKey;
pub use named::UnknownName;
pub use period::{Period, PeriodError};
pub use provider::Provider;
pub use secret::{SecretError, SecretShape, SecretValue};
pub use signal::{Protocol, Signal};
