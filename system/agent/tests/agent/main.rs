//! The agent against a real API.

#![cfg(test)]

mod forwarder;
mod launches;
mod values;
