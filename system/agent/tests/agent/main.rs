//! The agent against a real API.

#![cfg(test)]

mod federation;
mod forwarder;
mod launches;
mod values;
