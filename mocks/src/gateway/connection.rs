//! Accepting connections, and serving a site on one.

use std::io;
use std::net::SocketAddr;
use std::os::fd::AsFd;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::response::Response;
use hyper::body::Incoming;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use rustls::ServerConfig;
use rustls::pki_types::CertificateDer;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, BufReader};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;
use tower::ServiceExt;

use crate::pki::BadCertificate;

/// The first byte of every TLS connection.
const TLS_HANDSHAKE: u8 = 0x16;

/// The pause after a failed `accept`, which means that file descriptors have run out.
const ACCEPT_PAUSE: Duration = Duration::from_millis(10);

/// What answers at one address.
pub(crate) trait Site: Send + Sync {
    /// What serves its requests. Each has a [`Peer`] among its extensions.
    fn router(self: Arc<Self>) -> Router;
    /// Takes a new connection to `host`, or refuses it.
    fn admit(&self, host: &str) -> Option<Admission>;
    /// How to answer a client that starts TLS.
    fn tls(&self, admission: Admission) -> Option<Arc<ServerConfig>>;
    /// Hears that TLS failed.
    fn handshake_failed(&self, _admission: Admission, _error: &io::Error) {}
}

/// The terms on which a connection was taken.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Admission {
    /// What is wrong with the certificate that the site will show.
    pub bad_certificate: Option<BadCertificate>,
}

/// The connection that a request came over.
#[derive(Clone)]
pub(crate) struct Peer {
    pub admission: Admission,
    pub encrypted: bool,
    pub certificate: Option<Arc<CertificateDer<'static>>>,
    reset: CancellationToken,
    requests: TaskTracker,
}

impl Peer {
    /// Resets the connection, so that no reply is sent on it.
    pub async fn reset(&self) -> Response {
        self.reset.cancel();
        std::future::pending().await
    }

    /// Passes one request to `router`.
    pub async fn call(self, router: Router, mut request: http::Request<Incoming>) -> Response {
        let _in_flight = self.requests.token();
        request.extensions_mut().insert(self);
        let Ok(response) = router.oneshot(request).await;
        response
    }

    /// Serves `site` on `stream` until either side ends it.
    pub async fn serve(
        mut self,
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
        site: Arc<dyn Site>,
        admission: Admission,
    ) {
        self.admission = admission;
        let mut stream = BufReader::new(stream);
        if !matches!(stream.fill_buf().await, Ok([TLS_HANDSHAKE, ..])) {
            return self.serve_http(stream, site.router()).await;
        }
        let Some(config) = site.tls(admission) else { return };
        match TlsAcceptor::from(config).accept(stream).await {
            Ok(stream) => {
                let chain = stream.get_ref().1.peer_certificates();
                self.certificate = chain.and_then(<[_]>::first).cloned().map(Arc::new);
                self.encrypted = true;
                self.serve_http(stream, site.router()).await;
            }
            Err(error) => site.handshake_failed(admission, &error),
        }
    }

    async fn serve_http(
        self,
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
        router: Router,
    ) {
        // HTTP/2 requests are tasks of their own, and must not outlive the connection.
        let closed = CancellationToken::new();
        let _on_close = closed.clone().drop_guard();
        let service = hyper::service::service_fn(move |request| {
            let call = self.clone().call(router.clone(), request);
            let response = closed.clone().run_until_cancelled_owned(call);
            async move { response.await.ok_or("the connection closed") }
        });
        // A client that breaks off is no fault of the server's.
        let _ = auto::Builder::new(TokioExecutor::new())
            .serve_connection(TokioIo::new(stream), service)
            .await;
    }
}

/// A listening socket. Dropping it ends its connections.
pub(crate) struct Listener {
    address: SocketAddr,
    connections: TaskTracker,
    requests: TaskTracker,
    _stop: DropGuard,
}

impl Listener {
    /// Runs `serve` on each connection to `socket`.
    pub fn spawn<F: Future<Output = ()> + Send + 'static>(
        socket: TcpListener,
        serve: impl Fn(TcpStream, Peer) -> F + Send + 'static,
    ) -> io::Result<Self> {
        let (connections, requests) = (TaskTracker::new(), TaskTracker::new());
        // A closed tracker still takes tasks, and `wait` returns whenever it is empty.
        connections.close();
        requests.close();
        let stop = CancellationToken::new();
        let listener = Self {
            address: socket.local_addr()?,
            connections: connections.clone(),
            requests: requests.clone(),
            _stop: stop.clone().drop_guard(),
        };
        tokio::spawn(stop.clone().run_until_cancelled_owned(async move {
            loop {
                let Ok((stream, twin)) = accept(&socket).await else {
                    tokio::time::sleep(ACCEPT_PAUSE).await;
                    continue;
                };
                let reset = stop.child_token();
                let peer = Peer {
                    admission: Admission::default(),
                    encrypted: false,
                    certificate: None,
                    reset: reset.clone(),
                    requests: requests.clone(),
                };
                let served = reset.run_until_cancelled_owned(serve(stream, peer));
                connections.spawn(async move {
                    if served.await.is_none() {
                        let _ = twin.set_zero_linger();
                    }
                });
            }
        }));
        Ok(listener)
    }

    /// Serves `site` to each connection, as if its client had asked for `host`.
    pub fn of_site(socket: TcpListener, host: &str, site: Arc<dyn Site>) -> io::Result<Self> {
        let host = host.to_owned();
        Self::spawn(socket, move |stream, peer| {
            let (admission, site) = (site.admit(&host), site.clone());
            async move {
                match admission {
                    Some(admission) => peer.serve(stream, site, admission).await,
                    None => drop(peer.reset().await),
                }
            }
        })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub async fn connections_closed(&self) {
        self.connections.wait().await;
    }

    pub async fn requests_served(&self) {
        self.requests.wait().await;
    }
}

/// A connection, and a second handle with which its end can be turned into a TCP reset.
async fn accept(socket: &TcpListener) -> io::Result<(TcpStream, TcpSocket)> {
    let (stream, _) = socket.accept().await?;
    stream.set_nodelay(true)?;
    let twin = TcpSocket::from_std_stream(stream.as_fd().try_clone_to_owned()?.into());
    Ok((stream, twin))
}
