//! Message types and codecs that BYOO's senders and receivers share. Nothing here decides what
//! to send or what to accept.

pub mod compression;
pub mod datadog;
pub mod exposition;
pub mod grpc;
pub mod otlp;
pub mod protobuf;
pub mod remote_write;
pub mod transport;
