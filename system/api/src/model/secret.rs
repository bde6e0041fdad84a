//! A secret as a tenant submits it, and the checks that make it a [`SecretValue`].

use std::fmt;

use byoo_contract::{Provider, SecretValue, Signal, screening};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::problem::{Problem, REDACTED, Rules, listed, shortened};

/// Limit: characters in a secret, trimmed or as compact JSON. Past it: 400.
pub const LONGEST_SECRET: usize = 32_768;

/// A named credential. `Debug` hides its value.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Secret {
    /// Also the name of the endpoint. It is unique in the account.
    #[schema(max_length = 48, pattern = "^[a-zA-Z0-9][a-zA-Z0-9_.-]*$")]
    pub name: String,
    /// A string, or an object of strings.
    #[schema(schema_with = crate::schemas::secret_value)]
    pub value: Value,
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Secret").field("name", &self.name).finish_non_exhaustive()
    }
}

impl Secret {
    /// Names a credential.
    pub fn new(name: &str, value: &SecretValue) -> Self {
        Self { name: name.into(), value: serde_json::json!(value) }
    }

    pub(crate) fn check_fields(&self, rules: Rules) -> Result<(), Problem> {
        rules.name("secret.name", &self.name, 48, "_.-")?;
        let length = match &self.value {
            Value::Null => 0,
            Value::String(text) => text.trim().chars().count(),
            other => other.to_string().chars().count(),
        };
        let message = format!("size must be between 1 and {LONGEST_SECRET}");
        rules.require((1..=LONGEST_SECRET).contains(&length), "secret.value", REDACTED, &message)
    }

    /// The value, if it is what `provider` needs in order to take `types`.
    pub(crate) fn value_for(
        &self,
        provider: Provider,
        types: &[Signal],
    ) -> Result<SecretValue, Problem> {
        let subject = format!("Telemetry provider '{provider}'");
        let value =
            self.typed().map_err(|why| Problem::bad_request(format!("{subject}: {why}")))?;
        let refuse = |why: &dyn fmt::Display| {
            Problem::bad_request(format!("{subject} with types {}: {why}", listed(types)))
        };
        provider.secret_shape(types).check(&value).map_err(|why| refuse(&why))?;
        screening::check_secret(provider, &value).map_err(|why| refuse(&why))?;
        Ok(value)
    }

    pub(crate) fn typed(&self) -> Result<SecretValue, String> {
        let field = |(key, value): (&String, &Value)| match value {
            Value::String(text) => Ok((key.clone(), text.clone())),
            _ => Err(format!("secret field '{}' must be a string", shortened(key))),
        };
        match &self.value {
            Value::String(text) => Ok(SecretValue::Text(text.clone())),
            Value::Object(fields) => {
                fields.iter().map(field).collect::<Result<_, _>>().map(SecretValue::Fields)
            }
            _ => Err("secret value must be a string or a JSON object".into()),
        }
    }
}
