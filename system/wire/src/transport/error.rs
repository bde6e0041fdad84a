//! Why a client could not be set up.

/// Why a client could not be set up.
#[derive(Debug, thiserror::Error)]
pub enum TransportError {
    /// A PEM file holds nothing of the kind that was needed.
    #[error("the {0} is not valid PEM")]
    Pem(&'static str),
    /// The certificates or key cannot be used.
    #[error("TLS cannot be set up: {0}")]
    Tls(#[from] rustls::Error),
    /// The address is not `http://host[:port]` or `https://host[:port]`.
    #[error("the endpoint is not a valid http or https address")]
    Endpoint,
    /// The HTTP library refused the settings.
    #[error("the HTTP client cannot be set up: {0}")]
    Http(#[from] reqwest::Error),
}
