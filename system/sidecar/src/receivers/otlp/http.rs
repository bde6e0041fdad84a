//! OTLP/HTTP requests and their replies.

use std::borrow::Cow;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use byoo_wire::compression::{Coding, DecompressError};
use byoo_wire::otlp::{Encoding, Reply, Status, json};
use http::header::{CONTENT_ENCODING, CONTENT_TYPE, RETRY_AFTER};
use http::{HeaderName, StatusCode};

use super::{BACK_OFF, Rejection, Route};

pub async fn export(route: Arc<Route>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let header =
        |name: HeaderName| head.headers.get(name).map_or(Some(""), |value| value.to_str().ok());
    let encoding = header(CONTENT_TYPE).and_then(Encoding::from_content_type);
    let coding = header(CONTENT_ENCODING).and_then(Coding::from_header);
    let outcome = receive(&route, body, encoding, coding).await;

    let encoding = encoding.unwrap_or(Encoding::Json);
    let content_type = [(CONTENT_TYPE, encoding.content_type())];
    let Err(rejection) = outcome else {
        return (content_type, Reply::default().encode(route.signal, encoding)).into_response();
    };
    let (status, wait) = match rejection {
        Rejection::Malformed(_) => (StatusCode::BAD_REQUEST, None),
        Rejection::Unsupported(_) => (StatusCode::UNSUPPORTED_MEDIA_TYPE, None),
        Rejection::TooLarge(..) => (StatusCode::PAYLOAD_TOO_LARGE, None),
        Rejection::Interrupted => (StatusCode::REQUEST_TIMEOUT, None),
        Rejection::Busy(_) => (StatusCode::SERVICE_UNAVAILABLE, Some(BACK_OFF.as_secs())),
    };
    let detail = byoo_wire::grpc::Status::from(rejection);
    let body = Status::new(detail.code(), detail.message()).to_body(encoding);
    (status, content_type, wait.map(|seconds| [(RETRY_AFTER, seconds)]), body).into_response()
}

async fn receive(
    route: &Route,
    body: Body,
    encoding: Option<Encoding>,
    coding: Option<Coding>,
) -> Result<(), Rejection> {
    const TYPES: &str = "Content-Type must be application/x-protobuf or application/json";
    const CODINGS: &str = "Content-Encoding must be gzip, deflate or snappy, or absent";
    let mut body = route.read(body, 0).await?;
    let encoding = encoding.ok_or(Rejection::Unsupported(TYPES))?;
    match coding.ok_or(Rejection::Unsupported(CODINGS))?.decompress(&body, route.limit) {
        Ok(Cow::Borrowed(_)) => {}
        Ok(Cow::Owned(plain)) => body = plain.into(),
        Err(DecompressError::TooLarge { limit }) => {
            return Err(Rejection::TooLarge(limit, "bytes once decompressed"));
        }
        Err(error) => return Err(Rejection::Malformed(error.to_string())),
    }
    if encoding == Encoding::Json {
        let converted = json::lenient_request_to_protobuf(route.signal, &body);
        body = converted.map_err(|error| Rejection::Malformed(error.to_string()))?.into();
    }
    route.accept(body).await
}
