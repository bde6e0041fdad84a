//! How a client reaches a server: through which proxy, trusting whom, and as whom.

mod error;
mod failure;
mod p521;
mod provider;
mod proxy;
mod redirect;
mod tls;

use std::sync::Arc;
use std::time::Duration;

pub use error::TransportError;
pub use failure::ConnectFailure;
use http::Uri;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::rt::TokioIo;
pub use provider::{install_crypto_provider, provider};
pub use proxy::Proxies;
pub use redirect::{redirect_target, send_following};
use rustls::pki_types::ServerName;
pub use tls::{Identity, Tls};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_rustls::TlsConnector;
use tonic::transport::{Channel, Endpoint};
use tower::{BoxError, ServiceExt};

/// The settings that clients are made from. The default connects directly and trusts the
/// system's roots, or `SSL_CERT_FILE`.
#[derive(Debug, Clone, Default)]
pub struct Transport {
    /// The proxies to use.
    pub proxies: Proxies,
    /// Trust and identity.
    pub tls: Tls,
}

impl Transport {
    /// Sends everything through the proxy at `url`, and trusts only the authority in `ca_pem`.
    pub fn through(url: &str, ca_pem: impl Into<Vec<u8>>) -> Self {
        let tls = Tls { roots_pem: Some(ca_pem.into()), ..Tls::default() };
        Self { proxies: Proxies::all(url), tls }
    }

    /// Connects directly and trusts no authority, so it serves plain HTTP alone. That saves
    /// loading the system's roots.
    pub fn plain() -> Self {
        Self { tls: Tls { no_system_roots: true, ..Tls::default() }, ..Self::default() }
    }

    /// A client for HTTP/1.1 and HTTP/2. It retries nothing, and follows a redirect only in
    /// [`send_following`], as one could carry a credential to another host.
    pub fn http_client(&self) -> Result<reqwest::Client, TransportError> {
        Ok(self.http_builder()?.build()?)
    }

    /// As [`Transport::http_client`], with room for more settings.
    pub fn http_builder(&self) -> Result<reqwest::ClientBuilder, TransportError> {
        let proxies = self.proxies.clone();
        let proxy = reqwest::Proxy::custom(move |url| proxies.url_for(&url.as_str().parse().ok()?));
        Ok(reqwest::Client::builder()
            .tls_backend_preconfigured(self.tls.client_config(&[b"h2", b"http/1.1"])?)
            .proxy(proxy)
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never()))
    }

    /// A gRPC channel to `http://host:port` or `https://host:port`, which connects on first use
    /// and again after a failure. As in Go, both kinds tunnel through the HTTPS proxy.
    ///
    /// It must be called inside a Tokio runtime.
    pub fn grpc_channel(&self, url: &str) -> Result<Channel, TransportError> {
        let origin: Uri = url.parse().map_err(|_| TransportError::Endpoint)?;
        let host = origin.host().ok_or(TransportError::Endpoint)?;
        let (tls, usual_port) = match origin.scheme_str() {
            Some("http") => (None, 80),
            Some("https") => {
                let name = self.tls.server_name.as_deref().unwrap_or(host.trim_matches(['[', ']']));
                let name = ServerName::try_from(name.to_owned());
                let connector = TlsConnector::from(Arc::new(self.tls.client_config(&[b"h2"])?));
                (Some((connector, name.map_err(|_| TransportError::Endpoint)?)), 443)
            }
            _ => return Err(TransportError::Endpoint),
        };
        let port = origin.port_u16().unwrap_or(usual_port);
        let address = |scheme| {
            format!("{scheme}://{host}:{port}").parse::<Uri>().map_err(|_| TransportError::Endpoint)
        };
        let proxy = self.proxies.intercept(&address("https")?);
        // The connector does TLS itself, so tonic is told of a plain connection.
        let endpoint = Endpoint::from(address("http")?).origin(origin.clone());
        // Calls wait for a connection attempt, so one that hangs would hold up every retry.
        let endpoint = endpoint.connect_timeout(Duration::from_secs(20));
        Ok(endpoint.connect_with_connector_lazy(tower::service_fn(move |target: Uri| {
            let (proxy, tls) = (proxy.clone(), tls.clone());
            async move {
                let mut direct = HttpConnector::new();
                direct.set_nodelay(true);
                direct.set_keepalive(Some(Duration::from_secs(15)));
                let tcp = match proxy {
                    None => direct.oneshot(target).await?,
                    Some(proxy) => {
                        let mut tunnel = Tunnel::new(proxy.uri().clone(), direct);
                        if let Some(credentials) = proxy.basic_auth() {
                            tunnel = tunnel.with_auth(credentials.clone());
                        }
                        tunnel.oneshot(target).await?
                    }
                };
                let stream: Box<dyn Stream> = match tls {
                    None => Box::new(tcp.into_inner()),
                    Some((tls, name)) => Box::new(tls.connect(name, tcp.into_inner()).await?),
                };
                Ok::<_, BoxError>(TokioIo::new(stream))
            }
        })))
    }
}

trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

/// An error and its causes on one line. Network errors say little without their causes.
pub fn describe(error: &(dyn std::error::Error + 'static)) -> String {
    let mut causes: Vec<_> = std::iter::successors(Some(error), |cause| cause.source())
        .map(ToString::to_string)
        .collect();
    causes.dedup();
    causes.join(": ")
}
