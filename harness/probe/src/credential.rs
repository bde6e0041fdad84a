//! The parts of a secret, and a secret that must not work.

use base64::prelude::{BASE64_STANDARD, Engine};
use byoo_contract::SecretValue;
use byoo_contract::screening::trim_token;
use byoo_mocks::pki::{Authority, PkiError};
use byoo_wire::transport::Identity;

/// Stands for Azure's key in a body until the body is sent. No real key is all zeros.
pub const STAND_IN_KEY: &str = "00000000-0000-0000-0000-000000000000";

pub fn field<'a>(secret: &'a SecretValue, key: &str) -> Option<&'a str> {
    secret.field(key).map(trim_token)
}

pub fn basic(user: &str, password: &str) -> String {
    format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")))
}

pub fn identity(secret: &SecretValue) -> Option<Identity> {
    let pem = |key| secret.field(key).map(Vec::from);
    Some(Identity { certificate_pem: pem("clientCert")?, key_pem: pem("clientKey")? })
}

/// A well-formed secret that proves nothing. It keeps the account's public names, and shares
/// nothing else with `secret`.
pub fn wrong_secret(secret: &SecretValue) -> Result<SecretValue, PkiError> {
    // Datadog's exporter takes only hex, and a leading letter keeps YAML from seeing a number.
    let token = format!("a{:031x}", rand::random::<u128>() >> 4);
    let SecretValue::Fields(fields) = secret else {
        let is_otel = secret.text().is_some_and(|token| trim_token(token).starts_with("otel_"));
        return Ok(SecretValue::Text(if is_otel { format!("otel_{token}") } else { token }));
    };
    let stranger = Authority::new()?.client("byoo-probe")?;
    let replaced = fields.iter().filter(|(key, _)| secret.field(key).is_some());
    let replaced = replaced.filter_map(|(key, value)| {
        let value = match key.as_str() {
            "apiKey" => token.clone(),
            "instrumentationKey" => STAND_IN_KEY.into(),
            "clientCert" => stranger.certificate_pem(),
            "clientKey" => stranger.key_pem(),
            "applicationId" | "caFile" | "collectorId" | "instanceId" | "liveEndpoint" => {
                value.clone()
            }
            _ => return None,
        };
        Some((key.clone(), value))
    });
    Ok(SecretValue::Fields(replaced.collect()))
}
