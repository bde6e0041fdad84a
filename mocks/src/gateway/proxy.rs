//! The proxy's side of a connection: `CONNECT` tunnels, and plain requests with a full URL.

use std::convert::Infallible;
use std::sync::Arc;

use axum::response::{IntoResponse, Response};
use http::{Method, Request, StatusCode};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use tokio::net::TcpStream;

use super::{Admission, Peer, Routes, Site};

/// A tunnel that has been granted, and opens once the grant is sent.
type Tunnel = Mutex<Option<(OnUpgrade, Arc<dyn Site>, Admission)>>;

pub(super) async fn serve(stream: TcpStream, peer: Peer, routes: Arc<Routes>) {
    let tunnel = Tunnel::default();
    let service = hyper::service::service_fn(|request| async {
        Ok::<_, Infallible>(answer(request, &peer, &routes, &tunnel).await)
    });
    // A client that breaks off is no fault of the proxy's.
    let _ =
        http1::Builder::new().serve_connection(TokioIo::new(stream), service).with_upgrades().await;
    if let Some((upgrade, site, admission)) = tunnel.into_inner()
        && let Ok(stream) = upgrade.await
    {
        peer.serve(TokioIo::new(stream), site, admission).await;
    }
}

async fn answer(
    mut request: Request<Incoming>,
    peer: &Peer,
    routes: &Routes,
    tunnel: &Tunnel,
) -> Response {
    let Some(host) = request.uri().host() else {
        return (StatusCode::BAD_REQUEST, "this is a proxy: name a host").into_response();
    };
    let Some(site) = routes.find(host, request.uri().port_u16().unwrap_or(80)) else {
        return (StatusCode::BAD_GATEWAY, "no such host").into_response();
    };
    if request.method() != Method::CONNECT {
        return peer.clone().call(site.router(), request).await;
    }
    // A status here would read as the site's own answer, so a refusal is a reset.
    let Some(admission) = site.admit(host) else { return peer.reset().await };
    *tunnel.lock() = Some((hyper::upgrade::on(&mut request), site, admission));
    StatusCode::OK.into_response()
}
