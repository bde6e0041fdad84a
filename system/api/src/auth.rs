//! Who is calling, and for which account.

use std::collections::BTreeSet;

use axum::extract::FromRequestParts;
use http::request::Parts;
use http::{StatusCode, header};
use jiff::Timestamp;
use secrecy::{ExposeSecret, SecretString};

use crate::app::App;
use crate::extract::Ids;
use crate::model::Account;
use crate::problem::shortened;
use crate::store::Grant;
use crate::{DEFAULT_ACCOUNT, Problem};

/// An authenticated tenant or administrator. Its account is only given out against a scope.
pub(crate) struct Caller {
    account: String,
    /// `None` for the administrator's token, which holds every scope.
    scopes: Option<BTreeSet<String>>,
    /// The account that the path names, and whether there is one.
    on_behalf_of: Option<(String, bool)>,
}

impl Caller {
    /// The account to act on, if the caller holds `scope`, or `admin:scope` on an admin route.
    pub fn account(&self, scope: &str) -> Result<String, Problem> {
        match self.on_behalf_of {
            Some(_) => self.require(&format!("admin:{scope}")),
            None => self.require(scope),
        }
    }

    /// The account to act on, if the caller holds exactly `scope`.
    pub fn require(&self, scope: &str) -> Result<String, Problem> {
        if self.scopes.as_ref().is_some_and(|held| !held.contains(scope)) {
            let detail = format!("Access denied: the credential lacks the scope '{scope}'");
            return Err(Problem::new(StatusCode::FORBIDDEN, detail));
        }
        match &self.on_behalf_of {
            Some((account, true)) => Ok(account.clone()),
            Some((account, false)) => Err(unknown_account(account)),
            None => Ok(self.account.clone()),
        }
    }
}

impl FromRequestParts<App> for Caller {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Problem> {
        let token = bearer(parts)?;
        let is_administrator = matches(&token, &app.token);
        let named = Ids::from_request_parts(parts, app).await?.text("ncaId");
        let identify = app.store.transact(move |db| {
            let (account, scopes) = if is_administrator {
                (DEFAULT_ACCOUNT.into(), None)
            } else {
                let grant = db.get_in_any_account::<Grant>(&token)?;
                let live =
                    grant.filter(|grant| grant.expires_at.is_none_or(|end| Timestamp::now() < end));
                live.map(|grant| (grant.account, Some(grant.scopes))).ok_or_else(unauthorized)?
            };
            let look_up =
                |id: String| db.get::<Account>(&id, &id).map(|account| (id, account.is_some()));
            Ok(Self { account, scopes, on_behalf_of: named.map(look_up).transpose()? })
        });
        identify.await
    }
}

/// The cluster's agent, the only caller that is ever sent a secret.
pub(crate) struct ClusterAgent;

impl FromRequestParts<App> for ClusterAgent {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Problem> {
        matches(&bearer(parts)?, &app.agent_token).then_some(Self).ok_or_else(unauthorized)
    }
}

pub(crate) fn generate_token() -> String {
    format!("nvapi-{}", hex::encode(rand::random::<[u8; 24]>()))
}

pub(crate) fn unknown_account(id: &str) -> Problem {
    Problem::not_found(format!("Account '{}': Not found", shortened(id)))
}

/// Whether a request has exactly this bearer token.
pub fn shows_token(parts: &Parts, token: &SecretString) -> bool {
    bearer(parts).is_ok_and(|given| matches(&given, token))
}

fn bearer(parts: &Parts) -> Result<String, Problem> {
    let value = parts.headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
    match value.and_then(|text| text.split_once(' ')) {
        Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => Ok(token.trim().into()),
        _ => Err(unauthorized()),
    }
}

/// Compares without stopping at the first difference, so timing does not reveal a prefix.
fn matches(given: &str, token: &SecretString) -> bool {
    let token = token.expose_secret();
    let difference = given.bytes().zip(token.bytes()).fold(0, |sum, (a, b)| sum | (a ^ b));
    given.len() == token.len() && difference == 0
}

fn unauthorized() -> Problem {
    Problem::new(StatusCode::UNAUTHORIZED, "A valid bearer token is required")
}
