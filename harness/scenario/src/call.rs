//! The `call` step: one HTTP request to the API, the agent or the operator, and what must come back.

use std::collections::BTreeMap;

use byoo_contract::named_enum;
use http::Method;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::variables::{Undefined, Variables};

/// A request and its expected reply. `{{name}}` in any text stands for a saved value.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Call {
    /// Who is called. The default is the API.
    pub to: Callee,
    /// The path to GET.
    pub get: Option<String>,
    /// The path to POST to.
    pub post: Option<String>,
    /// The path to PUT.
    pub put: Option<String>,
    /// The path to PATCH.
    pub patch: Option<String>,
    /// The path to DELETE.
    pub delete: Option<String>,
    /// The bearer token, or "" for none. The default holds every scope.
    pub token: Option<String>,
    /// The JSON to send.
    pub body: Option<Value>,
    /// The status that must come back. The default is any success.
    pub status: Option<u16>,
    /// Part of the JSON that must come back. Lists are whole, and null is for an absent key.
    pub reply: Option<Value>,
    /// Text that the reply must hold.
    pub contains: Vec<String>,
    /// Text that it must not hold.
    pub lacks: Vec<String>,
    /// Names for parts of the reply, each given as a JSON pointer such as `/task/id`.
    pub save: BTreeMap<String, String>,
    /// Repeats a GET until the reply is as expected, for ten seconds.
    pub eventually: bool,
}

named_enum! {
    /// A part of the control plane.
    #[derive(Default)]
    pub enum Callee {
        /// NVCF and NVCT.
        #[default]
        Api = "api",
        /// NVCA.
        Agent = "agent",
        /// NVCA's operator.
        Operator = "operator",
    }
}

impl Call {
    /// Each method that has a path. A valid call has exactly one.
    pub fn requests(&self) -> Vec<(Method, &str)> {
        let paths = [&self.get, &self.post, &self.put, &self.patch, &self.delete];
        let methods = [Method::GET, Method::POST, Method::PUT, Method::PATCH, Method::DELETE];
        let all = methods.into_iter().zip(paths);
        all.filter_map(|(method, path)| Some((method, path.as_deref()?))).collect()
    }

    /// The call with its variables replaced.
    pub fn with(&self, variables: &Variables) -> Result<Self, Undefined> {
        let mut call = self.clone();
        let Self { get, post, put, patch, delete, token, contains, lacks, body, reply, .. } =
            &mut call;
        let texts = [get, post, put, patch, delete, token].into_iter().flatten();
        texts.chain(contains).chain(lacks).try_for_each(|text| variables.fill_text(text))?;
        body.iter_mut().chain(reply).try_for_each(|json| variables.fill(json))?;
        Ok(call)
    }
}
