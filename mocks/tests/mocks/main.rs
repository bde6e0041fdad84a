//! The mocks, called over sockets as a sender would call them.

#![expect(clippy::unwrap_used, reason = "helpers fail a test by panicking")]

mod captures;
mod faults;
mod gateway;
mod limits;
mod refusals;
mod support;

const CAPTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/captures");
