//! The API over real sockets. Its rules and messages are in `scenarios/control-plane`; these are
//! the properties that a scenario cannot state.

#![cfg(test)]

mod client;
mod concurrency;
mod requests;
mod storage;

use byoo_api::model::TelemetryRequest;
use byoo_contract::{Provider, SecretValue, Signal};

fn splunk(name: &str, token: &str) -> TelemetryRequest {
    let secret = SecretValue::Text(token.into());
    TelemetryRequest::new(
        name,
        Provider::Splunk,
        "https://hec.splunk.test",
        &[Signal::Logs],
        &secret,
    )
}
