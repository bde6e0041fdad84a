//! Who may call the agent and the operator. Loopback is open to every user of the machine and, by
//! a name that resolves to it, to any web page.

use std::net::IpAddr;

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::HOST;
use axum::http::uri::Authority;
use secrecy::SecretString;

/// What probes and scrapers read. They show nothing of a tenant's.
const OPEN_PATHS: [&str; 2] = ["/healthz", "/metrics"];

/// Lets a request through if it names this machine, and has the token where one is needed.
pub(crate) async fn guard(
    State(token): State<Option<SecretString>>,
    request: Request,
) -> Result<Request, (StatusCode, &'static str)> {
    let (head, body) = request.into_parts();
    let named = head.headers.get(HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    let is_local = named.as_ref().or(head.uri.authority()).is_some_and(|authority| {
        let host = authority.host().trim_matches(['[', ']']);
        host.eq_ignore_ascii_case("localhost")
            || host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
    });
    let has_token = || token.is_some_and(|token| byoo_api::shows_token(&head, &token));
    if !is_local {
        Err((StatusCode::MISDIRECTED_REQUEST, "call this server by a loopback address\n"))
    } else if OPEN_PATHS.contains(&head.uri.path()) || has_token() {
        Ok(Request::from_parts(head, body))
    } else {
        Err((
            StatusCode::UNAUTHORIZED,
            "this needs the header `Authorization: Bearer $NVCF_TOKEN`\n",
        ))
    }
}
