//! Where the agent and its collectors send their own traces.

use std::fmt;

use axum::http::{HeaderMap, HeaderName, HeaderValue};
use byoo_contract::screening::check_federation_target;
use byoo_wire::transport::TransportError;
use serde::{Deserialize, Serialize};

const TOKEN_HEADER: HeaderName = HeaderName::from_static("lightstep-access-token");

/// Why an `otelConfig` cannot be used. No message quotes its token.
#[derive(Debug, thiserror::Error)]
pub enum TracingError {
    /// A key or a value's type is wrong.
    #[error("otelConfig takes the strings exporter, endpoint, serviceName and accessToken")]
    Shape,
    /// There is a token, and nowhere to send it.
    #[error("otelConfig.endpoint is required when otelConfig.accessToken is set")]
    NoEndpoint,
    /// The endpoint has another form.
    #[error("otelConfig.endpoint must be host:port, without a scheme")]
    Endpoint,
    /// No other exporter exists.
    #[error("otelConfig.exporter must be lightstep")]
    Exporter,
    /// The token has a control character.
    #[error("otelConfig.accessToken cannot be sent in a header")]
    Token,
    /// No channel to the endpoint can be made.
    #[error(transparent)]
    Transport(#[from] TransportError),
}

/// A Lightstep access token. `Debug` hides it.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub(crate) struct AccessToken(String);

impl fmt::Debug for AccessToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[redacted]")
    }
}

/// The backend resource's `otelConfig`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct OtelConfig {
    pub exporter: String,
    pub endpoint: String,
    pub service_name: String,
    pub access_token: AccessToken,
}

impl OtelConfig {
    pub fn check(&self) -> Result<(), TracingError> {
        if self.token().is_empty() {
            Ok(())
        } else if self.endpoint.is_empty() {
            Err(TracingError::NoEndpoint)
        } else if check_federation_target(&self.endpoint).is_err() {
            Err(TracingError::Endpoint)
        } else if !self.exporter.eq_ignore_ascii_case("lightstep") {
            Err(TracingError::Exporter)
        } else {
            self.metadata().map(drop)
        }
    }

    /// The URL and token to send traces with, if tracing is on.
    pub fn destination(&self) -> Option<(String, &str)> {
        (!self.token().is_empty()).then(|| (format!("https://{}", self.endpoint), self.token()))
    }

    fn token(&self) -> &str {
        self.access_token.0.trim()
    }

    pub fn metadata(&self) -> Result<HeaderMap, TracingError> {
        let token = HeaderValue::from_str(self.token()).map_err(|_| TracingError::Token)?;
        Ok(HeaderMap::from_iter([(TOKEN_HEADER, token)]))
    }
}
