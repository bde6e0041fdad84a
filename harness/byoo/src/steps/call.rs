//! The `call` step: one HTTP request to the API, the agent or the operator, and what must come back.

mod expectation;
mod variables;

use std::collections::BTreeMap;
use std::time::Duration;

use byoo_contract::{SecretValue, named_enum};
use byoo_input::{Diagnostic, Span};
use byoo_record::{Finding, Outcome};
use http::Method;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use self::expectation::{Expectation, Reply};
pub use self::variables::{Variables, undefined_variables};
use crate::stage::{Stage, Trouble};

const POLL: Duration = Duration::from_millis(20);
/// Counted in polls, so that a starved machine gets longer.
const MOST_POLLS: u32 = 500;

/// A request and its expected reply. `{{name}}` in any text stands for a saved value.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Call {
    /// Who is called. The default is the API.
    to: Callee,
    /// The path to GET.
    get: Option<String>,
    /// The path to POST to.
    post: Option<String>,
    /// The path to PUT.
    put: Option<String>,
    /// The path to PATCH.
    patch: Option<String>,
    /// The path to DELETE.
    delete: Option<String>,
    /// The bearer token, or "" for none. The default holds every scope.
    token: Option<String>,
    /// The JSON to send.
    body: Option<Value>,
    /// The status that must come back. The default is any success.
    status: Option<u16>,
    /// Part of the JSON that must come back. Lists are whole, and null is for an absent key.
    reply: Option<Value>,
    /// Text that the reply must hold.
    contains: Vec<String>,
    /// Text that it must not hold.
    lacks: Vec<String>,
    /// Names for parts of the reply, each given as a JSON pointer such as `/task/id`.
    save: BTreeMap<String, String>,
    /// Repeats a GET until the reply is as expected, for ten seconds.
    eventually: bool,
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
    fn requests(&self) -> Vec<(Method, &str)> {
        let paths = [&self.get, &self.post, &self.put, &self.patch, &self.delete];
        let methods = [Method::GET, Method::POST, Method::PUT, Method::PATCH, Method::DELETE];
        methods
            .into_iter()
            .zip(paths)
            .filter_map(|(method, path)| Some((method, path.as_deref()?)))
            .collect()
    }

    pub fn mistake(&self) -> Option<Diagnostic> {
        let message = match &self.requests()[..] {
            // Anything else could change the host that the path is joined to.
            [(_, path)] if !path.starts_with('/') => "a call's path starts with `/`",
            [(method, _)] if self.eventually && method != Method::GET => {
                "only a `get` can be repeated with `eventually`"
            }
            [_] if self.save.values().any(|it| !it.starts_with('/')) => {
                "`save` takes JSON pointers, such as `/task/id`"
            }
            [_] if self.token.is_some() && self.to != Callee::Api => "only the API takes a `token`",
            [_] => return None,
            _ => "a call has exactly one of get, post, put, patch and delete",
        };
        Some(Diagnostic::new(message))
    }

    /// All the text in which a variable may stand.
    fn template(&self) -> Value {
        let path = self.requests().pop().map(|it| it.1);
        serde_json::json!([path, self.token, self.body, self.reply, self.contains, self.lacks])
    }

    pub async fn take(&self, stage: &mut Stage<'_>, span: Span) -> Result<(), Trouble> {
        let Some((method, _)) = self.requests().pop() else { return Ok(()) };
        // The call that should have saved the variable has failed, and has said so.
        let Some(filled) = stage.variables.fill(&self.template()) else { return Ok(()) };
        let (path, token, body, reply, contains, lacks): (
            String,
            Option<String>,
            Option<Value>,
            _,
            _,
            _,
        ) = serde_json::from_value(filled).map_err(|error| Trouble::Surroundings(error.into()))?;
        let expectation = Expectation { status: self.status, reply, contains, lacks };
        if let Some(secret) = body.as_ref().and_then(secret_in) {
            stage.secrets.add(&secret);
        }

        let mut polls = if self.eventually { MOST_POLLS } else { 1 };
        let (reply, mut mismatches) = loop {
            let mut request =
                stage.control.request(self.to, method.clone(), &path, token.as_deref());
            if let Some(body) = &body {
                request = request.json(body);
            }
            let reply = Reply::to(request).await.map_err(byoo_api::ClientError::from)?;
            let mismatches = expectation.mismatches(&reply);
            polls -= 1;
            if mismatches.is_empty() || polls == 0 {
                break (reply, mismatches);
            }
            tokio::time::sleep(POLL).await;
        };
        for (name, pointer) in &self.save {
            match reply.json.pointer(pointer) {
                Some(value) => stage
                    .variables
                    .set(name, value.as_str().map_or_else(|| value.to_string(), Into::into)),
                None => mismatches.push(format!("{pointer}: nothing to save")),
            }
        }
        if let (Some(key), "/v1/keys") = (reply.json["value"].as_str(), &path[..]) {
            stage.secrets.add(&SecretValue::Text(key.into()));
        } else if stage.secrets.appear_in(&reply.text) {
            mismatches.push("the reply holds a credential".into());
        }
        if !mismatches.is_empty() {
            let finding = Finding::new(
                Outcome::WrongReply,
                format!("{method} {path}: {}", mismatches.join("; ")),
            );
            let example = Some(byoo_ledger::clip(&stage.secrets.redact(&reply.text)));
            stage.findings.push(Finding { example, ..finding }.at(stage.case.source.excerpt(span)));
        }
        Ok(())
    }
}

/// The credential in a request's body, which no reply or report may then show.
fn secret_in(body: &Value) -> Option<SecretValue> {
    let places =
        ["/secret/value", "/secrets/0/value", "/spec/overrides/featureGate/otelConfig/accessToken"];
    serde_json::from_value(places.iter().find_map(|it| body.pointer(it))?.clone()).ok()
}
