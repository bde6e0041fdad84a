//! API keys.

use std::collections::BTreeSet;
use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// A key to generate.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct KeyRequest {
    /// The account that the key acts for; by default the caller's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nca_id: Option<String>,
    /// When the key stops working; by default never.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime)]
    pub expires_at: Option<Timestamp>,
    /// What the key may do.
    pub authorizations: Authorizations,
}

/// What a key may do.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Authorizations {
    /// The key holds the scopes of all of these.
    pub policies: Vec<Policy>,
}

/// A set of permissions.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Policy {
    /// Names from [`crate::scope`].
    pub scopes: BTreeSet<String>,
}

impl KeyRequest {
    /// A key for the caller's account with exactly these scopes.
    pub fn new(scopes: impl IntoIterator<Item = impl ToString>) -> Self {
        let policy = Policy { scopes: scopes.into_iter().map(|scope| scope.to_string()).collect() };
        Self {
            nca_id: None,
            expires_at: None,
            authorizations: Authorizations { policies: vec![policy] },
        }
    }
}

/// A new key. This is the only reply that shows it, and `Debug` hides it.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Key {
    /// The bearer token.
    pub value: String,
    /// When it stops working.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime)]
    pub expires_at: Option<Timestamp>,
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Key").field("expires_at", &self.expires_at).finish_non_exhaustive()
    }
}
