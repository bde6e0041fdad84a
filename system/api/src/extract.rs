//! Reads paths and bodies, refusing bad ones with a [`Problem`] that repeats none of the body.

use std::collections::HashMap;

use axum::body::{Bytes, HttpBody};
use axum::extract::{FromRequest, FromRequestParts, Path, Request};
use http::request::Parts;
use http::{StatusCode, header};
use serde::de::DeserializeOwned;
use uuid::Uuid;

use crate::model::FunctionVersion;
use crate::problem::{Problem, REDACTED, Rules};

/// The most bytes in a request body. The longest secret fits even with every character escaped.
/// Limit: a request's body. Past it: 413.
const LARGEST_BODY: usize = 512 * 1024;

/// The parameters in a request's path.
pub(crate) struct Ids(HashMap<String, String>);

impl<S: Send + Sync> FromRequestParts<S> for Ids {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        let path = Path::from_request_parts(parts, state).await;
        path.map(|Path(ids)| Self(ids)).map_err(|error| Problem::bad_request(error.body_text()))
    }
}

impl Ids {
    pub fn text(&self, name: &str) -> Option<String> {
        self.0.get(name).cloned()
    }

    pub fn uuid(&self, name: &str) -> Result<Uuid, Problem> {
        let text = self.text(name).unwrap_or_default();
        text.parse().map_err(|_| Rules("path").refuse(name, &text, "must be a UUID"))
    }

    pub fn function_version(&self) -> Result<FunctionVersion, Problem> {
        Ok(FunctionVersion {
            function_id: self.uuid("functionId")?,
            version_id: self.uuid("versionId")?,
        })
    }
}

/// A JSON body, left unparsed until the caller's scope has been checked.
pub(crate) struct Body {
    bytes: Bytes,
    is_json: bool,
}

impl<S: Send + Sync> FromRequest<S> for Body {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Result<Self, Problem> {
        let media_type =
            request.headers().get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let essence = media_type.and_then(|text| text.split(';').next()).unwrap_or_default();
        let is_json = essence.trim().eq_ignore_ascii_case("application/json");
        let too_large = || {
            Problem::new(
                StatusCode::PAYLOAD_TOO_LARGE,
                format!("The body is over {LARGEST_BODY} bytes"),
            )
        };
        if request.body().size_hint().lower() > LARGEST_BODY as u64 {
            return Err(too_large());
        }
        let bytes = axum::body::to_bytes(request.into_body(), LARGEST_BODY).await;
        Ok(Self { bytes: bytes.map_err(|_| too_large())?, is_json })
    }
}

impl Body {
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Problem> {
        if !self.is_json {
            let detail = "Content-Type must be application/json";
            return Err(Problem::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, detail));
        }
        parse_json(&self.bytes)
    }
}

/// Reads a request body as the API does. A refusal names the field and quotes no value.
pub fn parse_json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Problem> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    // Syntax errors give a position and no content.
    let document: serde_json::Value = serde_json::from_slice(bytes)
        .map_err(|error| Problem::bad_request(format!("Malformed JSON: {error}")))?;
    if !document.is_object() {
        return Err(Problem::bad_request("The body must be a JSON object"));
    }
    serde_path_to_error::deserialize(document).map_err(|error| {
        // Serde quotes what it found, before what it expected.
        let message = error.inner().to_string();
        let message = match message.rsplit_once(", expected ") {
            Some((_, expected)) => format!("expected {expected}"),
            None if message.starts_with("missing field") => message,
            None => "is not valid".into(),
        };
        Rules("request").refuse(&error.path().to_string(), REDACTED, &message)
    })
}
