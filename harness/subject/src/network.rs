//! A pod's place on the network: namespaces of its own or, where those are forbidden, a loopback
//! address of its own.

use std::io;
use std::net::IpAddr;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::{BodyExt, Empty};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tokio_util::task::AbortOnDropHandle;

use crate::address::PodAddress;
use crate::listeners::addresses;
use crate::namespaces::{self, Sandbox};

const GET_LIMIT: Duration = Duration::from_secs(10);

pub(crate) enum Network {
    Own(Box<Sandbox>),
    Shared(PodAddress),
}

impl Network {
    pub async fn create() -> io::Result<Self> {
        Ok(if namespaces::are_in_use() {
            Self::Own(Sandbox::create().await?.into())
        } else {
            Self::Shared(PodAddress::claim().await?)
        })
    }

    pub fn sandbox(&self) -> Option<&Sandbox> {
        if let Self::Own(sandbox) = self { Some(sandbox) } else { None }
    }

    pub fn ip(&self) -> IpAddr {
        match self {
            Self::Own(sandbox) => sandbox.ip().into(),
            Self::Shared(address) => address.ip(),
        }
    }

    /// Connects to one of the pod's ports from inside it, so one on `localhost` will do.
    pub async fn connect(&self, port: u16) -> io::Result<TcpStream> {
        let [outside, inside] = addresses(self.ip(), port);
        match (TcpStream::connect(outside).await, self.sandbox()) {
            (Err(_), Some(sandbox)) => sandbox.connect(inside).await,
            (connected, _) => connected,
        }
    }

    /// Whether a port is open inside the pod, and closed to every other pod.
    pub async fn is_only_local(&self, port: u16) -> bool {
        TcpStream::connect((self.ip(), port)).await.is_err() && self.connect(port).await.is_ok()
    }

    /// The body of a successful GET to such a port.
    pub async fn get(&self, port: u16, path: &str, accept: &str) -> Option<String> {
        let get = async {
            let stream = TokioIo::new(self.connect(port).await.ok()?);
            let (mut sender, connection) =
                hyper::client::conn::http1::handshake(stream).await.ok()?;
            let _connection = AbortOnDropHandle::new(tokio::spawn(connection));
            let request = http::Request::get(path).header(http::header::ACCEPT, accept);
            let request = request.header(http::header::HOST, format!("{}:{port}", self.ip()));
            let response =
                sender.send_request(request.body(Empty::<Bytes>::new()).ok()?).await.ok()?;
            let body = response.status().is_success().then(|| response.into_body())?;
            Some(String::from_utf8_lossy(&body.collect().await.ok()?.to_bytes()).into_owned())
        };
        tokio::time::timeout(GET_LIMIT, get).await.ok()?
    }
}
