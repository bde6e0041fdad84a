//! Listening on a port, for every component that does.

use std::io;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::Router;
use futures::future::BoxFuture;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use hyper_util::service::TowerToHyperService;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

/// A connection is closed after a whole period of this length without a request. SDKs export
/// metrics every 60 s and Go's clients hang up after 90 s, so a close never races with those.
/// Limit: a connection's time without a request. Past it: it is closed within as long again.
const IDLE: Duration = Duration::from_secs(100);

/// The pause after a failed `accept`, which mostly means that file descriptors have run out.
const ACCEPT_PAUSE: Duration = Duration::from_millis(250);

/// Raises this process's soft limit on file descriptors, usually 1,024, to `wanted` or as near as
/// it may.
pub fn raise_descriptor_limit(wanted: u64) {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let current = current.map(|now| now.max(maximum.unwrap_or(u64::MAX).min(wanted)));
    setrlimit(Resource::Nofile, Rlimit { current, maximum }).ok();
}

/// Opens `endpoint` (`host:port`, or `:port` for every address) now, and returns the work of
/// serving it. After `stop`, that work ends when the requests in flight have.
pub fn serve(
    endpoint: &str,
    router: Router,
    stop: CancellationToken,
) -> io::Result<BoxFuture<'static, ()>> {
    let any_host = if endpoint.starts_with(':') { "0.0.0.0" } else { "" };
    let listener =
        std::net::TcpListener::bind(format!("{any_host}{endpoint}")).map_err(|error| {
            io::Error::new(error.kind(), format!("cannot listen on {endpoint}: {error}"))
        })?;
    listener.set_nonblocking(true)?;
    Ok(Box::pin(accept(TcpListener::from_std(listener)?, router, stop, IDLE)))
}

async fn accept(listener: TcpListener, router: Router, stop: CancellationToken, idle: Duration) {
    let connections = TaskTracker::new();
    while let Some(accepted) = stop.run_until_cancelled(listener.accept()).await {
        match accepted {
            Ok((stream, _)) => {
                connections.spawn(serve_connection(stream, router.clone(), stop.clone(), idle));
            }
            Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
            Err(error) => {
                tracing::error!(%error, "Failed to accept a connection");
                sleep(ACCEPT_PAUSE).await;
            }
        }
    }
    drop(listener);
    connections.close();
    connections.wait().await;
}

async fn serve_connection(
    stream: TcpStream,
    router: Router,
    stop: CancellationToken,
    idle: Duration,
) {
    stream.set_nodelay(true).ok();
    let (router, was_used) = (TowerToHyperService::new(router), AtomicBool::new(false));
    let service = service_fn(|request| {
        was_used.store(true, Ordering::Relaxed);
        router.call(request)
    });
    let fell_idle = async {
        sleep(idle).await;
        while was_used.swap(false, Ordering::Relaxed) {
            sleep(idle).await;
        }
    };
    let builder = auto::Builder::new(TokioExecutor::new());
    let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service));
    tokio::select! {
        // A client that breaks off is no fault of the server's.
        _ = connection.as_mut() => return,
        _ = stop.run_until_cancelled(fell_idle) => connection.as_mut().graceful_shutdown(),
    }
    // A request in flight may finish, but one that has stalled cannot hold its descriptor.
    timeout(idle, connection).await.ok();
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    use super::*;

    #[tokio::test]
    async fn a_connection_that_is_idle_or_stalled_is_closed() {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let router = Router::new().fallback(async |body: String| body);
        let idle = Duration::from_millis(50);
        tokio::spawn(accept(listener, router, CancellationToken::new(), idle));
        let stalled = "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\nhalf";
        let http2 = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
        for sent in ["", "GET / HT", "GET / HTTP/1.1\r\nHost: a\r\n\r\n", stalled, http2] {
            let mut client = TcpStream::connect(address).await.unwrap();
            client.write_all(sent.as_bytes()).await.ok();
            let mut reply = Vec::new();
            let closed = timeout(Duration::from_mins(1), client.read_to_end(&mut reply));
            assert!(closed.await.is_ok(), "still open after {sent:?}");
        }
    }
}
