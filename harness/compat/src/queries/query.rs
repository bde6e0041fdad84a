//! A query, and the set of those that were read.

use std::collections::BTreeSet;
use std::sync::Arc;

use byoo_contract::named_enum;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::variables::Variables;

named_enum! {
    /// What a query is written in.
    pub enum Language {
        /// It is parsed.
        PromQl = "promql",
        /// It is matched by name against what Datadog stores.
        Datadog = "datadog",
        /// It is matched by name against what Azure Monitor stores.
        Kql = "kql",
        /// It is only listed.
        Other = "other",
    }
}

/// A query, and where it stands.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Query {
    /// Its file.
    pub file: String,
    /// Its panel, variable or rule.
    pub place: String,
    /// What it is written in.
    pub language: Language,
    /// The query as written.
    pub text: String,
}

impl Query {
    /// Its file and place.
    pub fn location(&self) -> String {
        if self.place.is_empty() {
            self.file.clone()
        } else {
            format!("{}: {}", self.file, self.place)
        }
    }
}

/// A query that could not be checked in full.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Unparsed {
    /// The query.
    #[serde(flatten)]
    pub query: Query,
    /// Why not.
    pub why: String,
}

/// A query with what its file says about it.
#[derive(Debug, Clone)]
pub struct Found {
    pub query: Query,
    /// The name that it records, if it is a recording rule.
    pub records: Option<String>,
    /// The labels that its legend, annotations or variable read from the result.
    pub shown: BTreeSet<String>,
    pub variables: Arc<Variables>,
}

/// All the queries in some files.
#[derive(Debug, Default)]
pub struct Queries {
    pub(super) found: Vec<Found>,
    /// Uses of library panels, each with the panel's uid.
    pub(super) library_uses: Vec<(String, Query)>,
    /// The uids of the library panels that were read.
    pub(super) library: BTreeSet<String>,
}
