//! Refusals, as RFC 7807 documents.

use std::fmt::Display;

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::{HeaderValue, StatusCode, header};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// The media type of a [`Problem`].
pub(crate) const MEDIA_TYPE: &str = "application/problem+json";

/// The most characters of a rejected value that a refusal repeats.
const LONGEST_ECHO: usize = 256;

/// Why a request was refused. It never holds a secret, not even a rejected one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema, thiserror::Error)]
#[error("{detail}")]
pub struct Problem {
    /// A URN for the class of problem. Field errors have none.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// The status code's reason phrase.
    pub title: String,
    /// The HTTP status code.
    pub status: u16,
    /// What was wrong.
    pub detail: String,
}

impl Problem {
    pub(crate) fn new(status: StatusCode, detail: impl Into<String>) -> Self {
        let title = status.canonical_reason().unwrap_or_default();
        let class = title.to_lowercase().replace(' ', "-");
        Self {
            kind: Some(format!("urn:nv-boot:problem-details:{class}")),
            title: title.into(),
            status: status.as_u16(),
            detail: detail.into(),
        }
    }

    pub(crate) fn bad_request(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, detail)
    }

    pub(crate) fn not_found(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::NOT_FOUND, detail)
    }

    /// A fault of ours. The cause goes to the log, not to the tenant.
    pub(crate) fn internal(cause: impl Display) -> Self {
        tracing::error!(%cause, "request failed");
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "The request could not be completed")
    }
}

impl From<rusqlite::Error> for Problem {
    fn from(error: rusqlite::Error) -> Self {
        Self::internal(error)
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let mut response =
            (status, [(header::CONTENT_TYPE, MEDIA_TYPE)], Json(self)).into_response();
        if status == StatusCode::UNAUTHORIZED {
            response
                .headers_mut()
                .insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}

/// Stands in a refusal for a value that may be a secret.
pub(crate) const REDACTED: &str = "[redacted]";

/// The field rules of one kind of request body, which is named in each refusal.
#[derive(Clone, Copy)]
pub(crate) struct Rules(pub &'static str);

impl Rules {
    pub fn refuse(self, field: &str, rejected: &str, message: &str) -> Problem {
        let (object, rejected) = (self.0, shortened(rejected));
        let detail = format!(
            "Validation failed: [object={object}, field={field}, rejected={rejected}, message={message}]"
        );
        Problem { kind: None, ..Problem::bad_request(detail) }
    }

    pub fn require(
        self,
        holds: bool,
        field: &str,
        rejected: impl Display,
        message: &str,
    ) -> Result<(), Problem> {
        if holds { Ok(()) } else { Err(self.refuse(field, &rejected.to_string(), message)) }
    }

    pub fn not_blank(self, field: &str, value: &str) -> Result<(), Problem> {
        self.require(!value.trim().is_empty(), field, value, "must not be blank")
    }

    /// A name starts with a letter or digit, and may go on with those and with `punctuation`.
    pub fn name(
        self,
        field: &str,
        name: &str,
        longest: usize,
        punctuation: &str,
    ) -> Result<(), Problem> {
        let fits = (1..=longest).contains(&name.chars().count());
        self.require(fits, field, name, &format!("size must be between 1 and {longest}"))?;
        let matches = name.starts_with(|letter: char| letter.is_ascii_alphanumeric())
            && name
                .chars()
                .all(|letter| letter.is_ascii_alphanumeric() || punctuation.contains(letter));
        let message = format!("must match \"^[a-zA-Z0-9][a-zA-Z0-9{punctuation}]*$\"");
        self.require(matches, field, name, &message)
    }
}

/// As much of a tenant's text as a refusal repeats.
pub(crate) fn shortened(text: &str) -> String {
    text.chars().take(LONGEST_ECHO).collect()
}

/// Prints a list as the API does: `[LOGS, TRACES]`.
pub(crate) fn listed(items: impl IntoIterator<Item = impl Display>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    format!("[{}]", items.join(", "))
}
