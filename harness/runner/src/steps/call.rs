//! The `call` step.

use std::time::Duration;

use byoo_api::ClientError;
use byoo_checks::awaited::reply_mismatches;
use byoo_checks::{Observation, Reply};
use byoo_contract::SecretValue;
use byoo_scenario::Call;
use byoo_subject::Poller;
use serde_json::Value;

use crate::error::CaseError;
use crate::testbed::Testbed;

const EVENTUALLY: Duration = Duration::from_secs(10);

pub async fn execute(
    call: &Call,
    testbed: &mut Testbed<'_>,
) -> Result<Option<Observation>, CaseError> {
    let Testbed { control, variables, inspector, .. } = testbed;
    let secrets = &inspector.secrets;
    // The call that should have saved the variable has failed, and is reported.
    let Ok(call) = call.with(variables) else { return Ok(None) };
    let Some((method, path)) = call.requests().pop() else { return Ok(None) };
    if let Some(secret) = call.body.as_ref().and_then(secret_in) {
        secrets.add(&secret);
    }
    let mut poller = Poller::every(Duration::from_millis(20));
    let reply = loop {
        let mut request = control.request(call.to, method.clone(), path, call.token.as_deref());
        if let Some(body) = &call.body {
            request = request.json(body);
        }
        let response = request.send().await.map_err(ClientError::from)?;
        let status = response.status();
        let reply = Reply { status, text: response.text().await.map_err(ClientError::from)? };
        let repeats = call.eventually && !reply_mismatches(&call, &reply).is_empty();
        if !repeats || !poller.wait_within(EVENTUALLY).await {
            break reply;
        }
    };
    let json = reply.json();
    for (name, pointer) in &call.save {
        if let Some(value) = json.pointer(pointer) {
            variables.set(name, value.as_str().map_or_else(|| value.to_string(), Into::into));
        }
    }
    if let Some(key) = reply.issued_key(&call) {
        secrets.add(&SecretValue::Text(key));
    }
    Ok(Some(Observation::Called(call.into(), reply)))
}

/// The credential in a request's body, which no reply or report may then show.
fn secret_in(body: &Value) -> Option<SecretValue> {
    let places =
        ["/secret/value", "/secrets/0/value", "/spec/overrides/featureGate/otelConfig/accessToken"];
    serde_json::from_value(places.iter().find_map(|place| body.pointer(place))?.clone()).ok()
}
