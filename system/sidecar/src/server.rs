//! Listening on a port, for every component that does.

use std::io;
use std::net::TcpListener;

use axum::Router;
use axum::serve::ListenerExt;
use futures::future::BoxFuture;
use tokio_util::sync::CancellationToken;

/// Opens `endpoint` (`host:port`, or `:port` for every address) now, and returns the work of
/// serving it. After `stop`, that work ends when the requests in flight have.
pub fn serve(
    endpoint: &str,
    router: Router,
    stop: CancellationToken,
) -> io::Result<BoxFuture<'static, ()>> {
    let any_host = if endpoint.starts_with(':') { "0.0.0.0" } else { "" };
    let listener = TcpListener::bind(format!("{any_host}{endpoint}")).map_err(|error| {
        io::Error::new(error.kind(), format!("cannot listen on {endpoint}: {error}"))
    })?;
    listener.set_nonblocking(true)?;
    let listener = tokio::net::TcpListener::from_std(listener)?.tap_io(|stream| {
        stream.set_nodelay(true).ok();
    });
    let server = axum::serve(listener, router.into_make_service());
    Ok(Box::pin(async move {
        // axum retries a failed accept, so this never fails.
        server.with_graceful_shutdown(stop.cancelled_owned()).await.ok();
    }))
}
