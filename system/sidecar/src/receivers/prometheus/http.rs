//! How a scrape or a discovery request reaches its server.

use std::path::{Path, PathBuf};

use byoo_wire::compression::Coding;
use byoo_wire::transport::{Identity, Proxies, Tls, Transport, describe};
use http::header::{ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_TYPE};
use reqwest::{RequestBuilder, Url};
use serde::Deserialize;

use crate::config::{ConfigError, Node};

/// Prometheus's HTTP client settings, which a scrape job and a discovery source share.
#[derive(Clone, Default)]
pub(super) struct HttpSettings {
    pub token_file: Option<PathBuf>,
    pub tls: TlsFiles,
    pub proxies: Proxies,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct TlsFiles {
    pub ca_file: Option<PathBuf>,
    pub cert_file: Option<PathBuf>,
    pub key_file: Option<PathBuf>,
    pub server_name: Option<String>,
    pub insecure_skip_verify: bool,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Authorization {
    credentials_file: Option<PathBuf>,
}

/// A request that failed, as the log explains it.
#[derive(Debug, thiserror::Error)]
pub(super) enum FetchError {
    #[error("{}", describe(.0))]
    Request(#[from] reqwest::Error),
    #[error("server returned HTTP status {0}")]
    Status(http::StatusCode),
    #[error("the body is larger than {0} bytes")]
    TooLarge(usize),
    #[error("the body cannot be decoded: {0}")]
    Undecodable(String),
    #[error("the token file cannot be read: {0}")]
    Token(#[from] std::io::Error),
}

/// A response, decompressed.
pub(super) struct Page {
    pub content_type: String,
    pub body: Vec<u8>,
}

#[derive(Clone)]
pub(super) struct Client {
    http: reqwest::Client,
    token_file: Option<PathBuf>,
}

impl HttpSettings {
    /// Takes the client's keys out of `node`.
    pub fn take(node: &mut Node) -> Result<Self, ConfigError> {
        let proxy_url: Option<String> = node.take_as("proxy_url")?;
        let proxies = match (proxy_url, node.take_as("proxy_from_environment")?) {
            (Some(_), true) => {
                return Err(ConfigError::at("proxy_url", "conflicts with proxy_from_environment"));
            }
            (Some(url), false) => Proxies::all(&url),
            (None, true) => Proxies::from_env(),
            (None, false) => Proxies::default(),
        };
        let Authorization { credentials_file } = node.take_as("authorization")?;
        let token_file = node.take_as::<Option<_>>("bearer_token_file")?.or(credentials_file);
        Ok(Self { token_file, tls: node.take_as("tls_config")?, proxies })
    }

    pub fn client(self) -> Result<Client, ConfigError> {
        let read = |path: &Path| {
            let problem = |error| format!("{}: {error}", path.display());
            std::fs::read(path).map_err(|error| ConfigError::at("tls_config", problem(error)))
        };
        let identity = match (&self.tls.cert_file, &self.tls.key_file) {
            (Some(certificate), Some(key)) => {
                Some(Identity { certificate_pem: read(certificate)?, key_pem: read(key)? })
            }
            (None, None) => None,
            _ => return Err(ConfigError::at("tls_config", "cert_file and key_file go together")),
        };
        let tls = Tls {
            roots_pem: self.tls.ca_file.as_deref().map(read).transpose()?,
            identity,
            server_name: self.tls.server_name,
            skip_verify: self.tls.insecure_skip_verify,
            ..Tls::default()
        };
        let http = Transport { proxies: self.proxies, tls }.http_client();
        Ok(Client { http: http.map_err(ConfigError::new)?, token_file: self.token_file })
    }
}

impl Client {
    /// Gets `url`, and stops reading once the body passes `limit` bytes.
    pub async fn get(
        &self,
        url: Url,
        limit: usize,
        prepare: impl FnOnce(RequestBuilder) -> RequestBuilder,
    ) -> Result<Page, FetchError> {
        let mut request = prepare(self.http.get(url).header(ACCEPT_ENCODING, "gzip"));
        // Kubernetes rotates a pod's token, so it is read each time.
        if let Some(path) = &self.token_file {
            request = request.bearer_auth(tokio::fs::read_to_string(path).await?.trim());
        }
        let mut response = request.send().await.map_err(reqwest::Error::without_url)?;
        if response.status() != http::StatusCode::OK {
            return Err(FetchError::Status(response.status()));
        }
        let declared = response.content_length().unwrap_or(0);
        let mut body = Vec::with_capacity(limit.min(declared as usize));
        while let Some(chunk) = response.chunk().await? {
            if body.len() + chunk.len() > limit {
                return Err(FetchError::TooLarge(limit));
            }
            body.extend_from_slice(&chunk);
        }
        let header = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
        if header(CONTENT_ENCODING) == Some("gzip") {
            let plain = Coding::Gzip.decompress(&body, limit);
            body = plain.map_err(|error| FetchError::Undecodable(error.to_string()))?.into_owned();
        }
        Ok(Page { content_type: header(CONTENT_TYPE).unwrap_or_default().into(), body })
    }
}
