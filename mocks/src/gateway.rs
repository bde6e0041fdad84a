//! A loopback proxy that answers for every host a subject may call, and forwards nothing.

mod connection;
mod proxy;

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use axum::Router;
use axum::body::to_bytes;
use axum::extract::Request;
use axum::middleware::map_request;
pub(crate) use connection::{Admission, Listener, Peer, Site};
use futures::future::join_all;
use http::StatusCode;
use http::request::Parts;
use parking_lot::{Mutex, RwLock};
use rustls::ServerConfig;
use tokio::net::TcpListener;

use crate::pki::Authority;

/// How long [`Gateway::drain`] lets open connections close by themselves.
const CLOSING_GRACE: Duration = Duration::from_millis(50);

/// Past this many unknown addresses, more say nothing new.
const MOST_STRAYS: usize = 100;

/// Routers serve pages, so no request to one has much of a body.
const LARGEST_BODY: usize = 1 << 20;

/// The proxy that `HTTPS_PROXY` and `HTTP_PROXY` name. Dropping its last clone ends every connection.
#[derive(Clone)]
pub struct Gateway {
    address: SocketAddr,
    listeners: Arc<Mutex<Vec<Arc<Listener>>>>,
    routes: Arc<Routes>,
    authority: Arc<Authority>,
    observer: Option<Observer>,
}

/// Sees the head and body of a request.
pub type Observer = Arc<dyn Fn(&Parts, &[u8]) + Send + Sync>;

#[derive(Default)]
struct Routes {
    sites: RwLock<HashMap<String, Arc<dyn Site>>>,
    strays: Mutex<BTreeSet<String>>,
}

impl Routes {
    fn key(host: &str, port: u16) -> String {
        format!("{}:{port}", host.to_ascii_lowercase())
    }

    /// The site at an address. Asking for an unknown one is recorded.
    fn find(&self, host: &str, port: u16) -> Option<Arc<dyn Site>> {
        let key = Self::key(host, port);
        let site = self.sites.read().get(&key).cloned();
        if site.is_none() {
            self.note_stray(key);
        }
        site
    }

    fn note_stray(&self, name: String) {
        let mut strays = self.strays.lock();
        if strays.len() < MOST_STRAYS {
            strays.insert(name);
        }
    }
}

impl Gateway {
    /// Listens on a free loopback port. `authority` signs the certificates of its hosts.
    pub async fn start(authority: Arc<Authority>) -> io::Result<Self> {
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let (address, (listeners, routes)) = (socket.local_addr()?, Default::default());
        let gateway = Self { address, listeners, routes, authority, observer: None };
        gateway.serve_proxy(socket)?;
        Ok(gateway)
    }

    /// Shows `observer` each request to the routers that are added from now on. A vendor shows its
    /// own to its sink.
    #[must_use]
    pub fn observed_by(self, observer: Observer) -> Self {
        Self { observer: Some(observer), ..self }
    }

    /// Serves the proxy on one more socket.
    pub fn serve_proxy(&self, socket: TcpListener) -> io::Result<()> {
        let routes = self.routes.clone();
        let serve = move |stream, peer| proxy::serve(stream, peer, routes.clone());
        self.listeners.lock().push(Listener::spawn(socket, serve)?.into());
        Ok(())
    }

    /// Answers for `host:port` on `socket`, for clients that use no proxy.
    pub fn serve_directly(&self, host: &str, port: u16, socket: TcpListener) -> io::Result<()> {
        let site = self.routes.find(host, port).ok_or(io::ErrorKind::NotFound)?;
        self.listeners.lock().push(Listener::of_site(socket, host, site)?.into());
        Ok(())
    }

    /// The ports on which it answers for `host`.
    pub fn ports_of(&self, host: &str) -> Vec<u16> {
        let sites = self.routes.sites.read();
        let addresses = sites.keys().filter_map(|key| key.rsplit_once(':'));
        addresses.filter(|key| key.0 == host).filter_map(|key| key.1.parse().ok()).collect()
    }

    /// The same for a client that asks. Asking for an unknown host is recorded.
    pub fn look_up(&self, host: &str) -> Vec<u16> {
        let ports = self.ports_of(host);
        // gRPC asks whether each host has a service config or a balancer.
        let is_about_a_host =
            ["_grpc_config.", "_grpclb."].iter().any(|start| host.starts_with(start));
        if ports.is_empty() && !is_about_a_host {
            self.routes.note_stray(host.into());
        }
        ports
    }

    /// Where the proxy listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The value for `HTTPS_PROXY` and `HTTP_PROXY`.
    pub fn proxy_url(&self) -> String {
        format!("http://{}", self.address())
    }

    /// The authority that clients of the gateway must trust.
    pub fn authority(&self) -> &Arc<Authority> {
        &self.authority
    }

    /// Answers for `host:port` with `router`, over TLS or not as each client chooses.
    pub fn route(&self, host: &str, port: u16, router: Router) {
        self.route_as(host, &[], port, router);
    }

    /// Like [`route`](Self::route), with a certificate that is good for `aliases` too.
    pub fn route_as(&self, host: &str, aliases: &[&str], port: u16, router: Router) {
        let names = [&host].into_iter().chain(aliases).map(|name| (*name).to_owned()).collect();
        let observer = self.observer.clone();
        let router = router.layer(map_request(move |request| show(observer.clone(), request)));
        let site =
            Routed { router, names, authority: self.authority.clone(), tls: OnceLock::new() };
        self.add(host, port, Arc::new(site));
    }

    pub(crate) fn add(&self, host: &str, port: u16, site: Arc<dyn Site>) {
        self.routes.sites.write().insert(Routes::key(host, port), site);
    }

    pub(crate) fn site(&self, host: &str, port: u16) -> Option<Arc<dyn Site>> {
        self.routes.sites.read().get(&Routes::key(host, port)).cloned()
    }

    /// Each `host:port` or name that a client asked for and nothing answers for, sorted.
    pub fn strays(&self) -> Vec<String> {
        self.routes.strays.lock().iter().cloned().collect()
    }

    /// Waits until the requests that have been sent are served.
    pub async fn drain(&self) {
        // A process that has exited may have left a request unread in a socket. Its connections
        // close as soon as that is read; those of a live client never do.
        let listeners = self.listeners.lock().clone();
        let closed = join_all(listeners.iter().map(|listener| listener.connections_closed()));
        let _ = tokio::time::timeout(CLOSING_GRACE, closed).await;
        join_all(listeners.iter().map(|listener| listener.requests_served())).await;
    }
}

async fn show(observer: Option<Observer>, request: Request) -> Result<Request, StatusCode> {
    let Some(observer) = observer else { return Ok(request) };
    let (head, body) = request.into_parts();
    let body = to_bytes(body, LARGEST_BODY).await.map_err(|_| StatusCode::BAD_REQUEST)?;
    observer(&head, &body);
    Ok(Request::from_parts(head, body.into()))
}

/// A caller's own router. Most are never called over TLS, so the certificate is made on demand.
struct Routed {
    router: Router,
    names: Vec<String>,
    authority: Arc<Authority>,
    tls: OnceLock<Option<Arc<ServerConfig>>>,
}

impl Site for Routed {
    fn router(self: Arc<Self>) -> Router {
        self.router.clone()
    }

    fn admit(&self, _host: &str) -> Option<Admission> {
        Some(Admission::default())
    }

    fn tls(&self, _admission: Admission) -> Option<Arc<ServerConfig>> {
        let make = || self.authority.server(&self.names)?.server_config(None);
        self.tls.get_or_init(|| make().ok()).clone()
    }
}
