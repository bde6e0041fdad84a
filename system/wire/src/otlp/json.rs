//! OTLP/JSON, converted straight to and from protobuf bytes.

mod read;
mod write;

use byoo_contract::Signal;
use read::Dialect;
pub use write::put_string;

use super::{Invalid, schema, validate};

/// Why a message could not be converted.
#[derive(Debug, thiserror::Error)]
pub enum JsonError {
    /// The text is not JSON, or a value has the wrong type.
    #[error("the body is not valid OTLP/JSON: {0}")]
    Syntax(#[from] serde_json::Error),
    /// The content is not valid OTLP.
    #[error(transparent)]
    Invalid(#[from] Invalid),
}

/// Reads a request exactly as the specification has it, and validates the result.
pub fn request_to_protobuf(signal: Signal, json: &[u8]) -> Result<Vec<u8>, JsonError> {
    let request = read::to_protobuf(schema::request(signal), json, Dialect::Exact)?;
    validate(signal, &request)?;
    Ok(request)
}

/// Reads a request as the Collector does, which also takes `snake_case` keys and the names of
/// enum values. The result has yet to pass [`admit`](super::admit).
pub fn lenient_request_to_protobuf(signal: Signal, json: &[u8]) -> Result<Vec<u8>, JsonError> {
    Ok(read::to_protobuf(schema::request(signal), json, Dialect::Lenient)?)
}

/// Writes a request as JSON.
pub fn request_from_protobuf(signal: Signal, request: &[u8]) -> Result<Vec<u8>, JsonError> {
    Ok(write::checked(schema::request(signal), request)?)
}

/// Writes a request that [`admit`](super::admit) has passed, without checking it again.
pub fn request_from_admitted(signal: Signal, request: &[u8]) -> Vec<u8> {
    write::unchecked(schema::request(signal), request)
}

/// Reads the reply to an export.
pub fn reply_to_protobuf(signal: Signal, json: &[u8]) -> Result<Vec<u8>, JsonError> {
    Ok(read::to_protobuf(schema::reply(signal), json, Dialect::Exact)?)
}

/// Writes the reply to an export as JSON.
pub fn reply_from_protobuf(signal: Signal, reply: &[u8]) -> Result<Vec<u8>, JsonError> {
    Ok(write::checked(schema::reply(signal), reply)?)
}

/// Reads the code and message of a `google.rpc.Status`.
pub fn status_to_protobuf(json: &[u8]) -> Result<Vec<u8>, JsonError> {
    Ok(read::to_protobuf(&schema::STATUS, json, Dialect::Exact)?)
}

/// Writes the code and message of a `google.rpc.Status` as JSON.
pub fn status_from_protobuf(status: &[u8]) -> Result<Vec<u8>, JsonError> {
    Ok(write::checked(&schema::STATUS, status)?)
}
