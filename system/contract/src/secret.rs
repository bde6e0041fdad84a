//! An endpoint's credential, and the shapes that providers require of it.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

/// A tenant's credential. It has no `Display`, and `Debug` hides it.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a string, or an object of strings")]
pub enum SecretValue {
    /// One token.
    Text(String),
    /// Named fields.
    Fields(BTreeMap<String, String>),
}

impl SecretValue {
    /// Builds a secret of named fields.
    pub fn from_fields<'a>(fields: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        Self::Fields(fields.into_iter().map(|(key, value)| (key.into(), value.into())).collect())
    }

    /// The token, unless it is blank or the secret has fields.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => unless_blank(text),
            Self::Fields(_) => None,
        }
    }

    /// A field's value. A blank one counts as not set.
    pub fn field(&self, key: &str) -> Option<&str> {
        match self {
            Self::Text(_) => None,
            Self::Fields(fields) => unless_blank(fields.get(key)?),
        }
    }
}

fn unless_blank(text: &str) -> Option<&str> {
    (!text.trim().is_empty()).then_some(text)
}

impl fmt::Debug for SecretValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SecretValue([redacted])")
    }
}

/// What a provider requires of a secret. Extra fields are always allowed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SecretShape {
    /// One token.
    Text,
    /// An object with these fields.
    Fields(&'static [&'static str]),
    /// An object with `clientCert` and `clientKey`, `caFile`, or all three.
    Tls,
}

/// Why a secret does not fit a provider, in the API's words.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SecretError {
    /// A token was needed.
    #[error("secret value must be a non-empty string")]
    NotText,
    /// Fields were needed.
    #[error("secret value must be a JSON object")]
    NotObject,
    /// Required fields are absent or blank.
    #[error("secret is missing required fields [{}]", .0.join(", "))]
    MissingFields(Vec<&'static str>),
    /// Only half of a client identity is there.
    #[error("secret fields 'clientCert' and 'clientKey' must be set together")]
    HalfIdentity,
    /// No TLS material is there.
    #[error("secret needs 'clientCert' and 'clientKey', 'caFile', or both")]
    NoTlsMaterial,
}

impl SecretShape {
    /// Checks that `secret` has this shape.
    pub fn check(self, secret: &SecretValue) -> Result<(), SecretError> {
        let has = |key: &str| secret.field(key).is_some();
        match (self, secret) {
            (Self::Text, _) => secret.text().map(drop).ok_or(SecretError::NotText),
            (_, SecretValue::Text(_)) => Err(SecretError::NotObject),
            (Self::Fields(required), _) => {
                let missing: Vec<_> = required.iter().copied().filter(|key| !has(key)).collect();
                if missing.is_empty() { Ok(()) } else { Err(SecretError::MissingFields(missing)) }
            }
            (Self::Tls, _) if has("clientCert") != has("clientKey") => {
                Err(SecretError::HalfIdentity)
            }
            (Self::Tls, _) if has("clientCert") || has("caFile") => Ok(()),
            (Self::Tls, _) => Err(SecretError::NoTlsMaterial),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Provider, Signal};

    #[test]
    fn kratos_needs_a_collector_id_only_for_logs() {
        let secret = SecretValue::from_fields([
            ("clientCert", "c"),
            ("clientKey", "k"),
            ("collectorId", " "),
        ]);
        let check = |signal| Provider::Kratos.secret_shape(&[signal]).check(&secret);
        assert_eq!(check(Signal::Traces), Ok(()));
        assert_eq!(check(Signal::Logs), Err(SecretError::MissingFields(vec!["collectorId"])));
    }

    #[test]
    fn tls_takes_an_identity_an_authority_or_both() {
        let check = |keys: &[&str]| {
            SecretShape::Tls.check(&SecretValue::from_fields(keys.iter().map(|&key| (key, "x"))))
        };
        assert_eq!(check(&["caFile"]), Ok(()));
        assert_eq!(check(&["clientCert", "clientKey"]), Ok(()));
        assert_eq!(check(&["clientCert", "caFile"]), Err(SecretError::HalfIdentity));
        assert_eq!(check(&["other"]), Err(SecretError::NoTlsMaterial));
    }

    #[test]
    fn debug_hides_the_value() {
        assert!(!format!("{:?}", SecretValue::Text("hunter2".into())).contains("hunter2"));
    }
}
