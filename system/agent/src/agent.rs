//! Starts and stops the agent and its operator.

use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::middleware::map_request_with_state;
use byoo_api::Client;
use byoo_wire::transport::Transport;
use parking_lot::Mutex;
use secrecy::SecretString;
use serde_json::json;
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use crate::monitor::Monitor;
use crate::reconcile::Reconciler;
use crate::shared::Shared;
use crate::traces::Traces;
use crate::{Cluster, Launch, Settings, TracingError, access, endpoints, federation, operator};

/// Everything that an agent is started with.
#[derive(Debug, Clone)]
pub struct Config {
    /// The effective values.
    pub settings: Settings,
    /// Which cluster this is.
    pub cluster: Cluster,
    /// How to reach the federation target and the tracing backend.
    pub transport: Transport,
    /// The time between checks of the federation target.
    pub federation_check_interval: Duration,
    /// The bearer token for all but `/healthz` and `/metrics`. Without one, the rest is closed.
    pub token: Option<SecretString>,
}

impl Config {
    /// The default cluster, with direct connections.
    pub fn new(settings: Settings) -> Self {
        let federation_check_interval = Duration::from_mins(5);
        Self {
            settings,
            cluster: Cluster::default(),
            transport: Transport::default(),
            federation_check_interval,
            token: None,
        }
    }
}

/// Why the agent did not start.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    /// No loopback port was free.
    #[error("the agent cannot listen: {0}")]
    Listen(#[from] io::Error),
    /// The tracing backend's settings are unusable.
    #[error("the agent cannot start tracing: {0}")]
    Tracing(#[from] TracingError),
}

/// A running agent with its operator. Dropping it stops both and withdraws every launch.
pub struct Agent {
    url: String,
    operator_url: String,
    _tasks: JoinSet<()>,
}

impl Agent {
    /// Starts to take work from the API, and returns the launches that come of it.
    pub async fn start(
        api: Client,
        config: Config,
    ) -> Result<(Self, mpsc::UnboundedReceiver<Launch>), StartError> {
        let Config { settings, cluster, transport, federation_check_interval, token } = config;
        let [agent, operator] =
            ["nvca", "nvca-operator"].map(|name| Arc::new(Monitor::new(name, &cluster)));
        let traces = Traces::start(settings.otel.clone(), &transport, &agent)?;
        operator.event("Reconciled", &json!({ "agent_replaced": true }));
        agent.event("Started", &json!({ "feature_gates": settings.gates.names() }));
        for name in &settings.gates.unknown {
            agent.event(
                "UnknownFeatureGate",
                &json!({ "error": format!("`{name}` is not a feature gate") }),
            );
        }
        let shared = Arc::new(Shared {
            backend: Mutex::new(operator::initial_backend(&cluster.name, &settings.otel)),
            traces: Mutex::new(traces),
            manifests: Mutex::default(),
            api,
            settings,
            cluster,
            transport,
            agent,
            operator,
        });

        let mut tasks = JoinSet::new();
        let guard = map_request_with_state(token, access::guard);
        let url = serve(&mut tasks, endpoints::agent(&shared).layer(guard.clone())).await?;
        let operator_url = serve(&mut tasks, endpoints::operator(&shared).layer(guard)).await?;
        let (sender, launches) = mpsc::unbounded_channel();
        tasks.spawn(federation::keep_checking(Arc::clone(&shared), federation_check_interval));
        tasks.spawn(Reconciler::new(shared, sender).run());
        Ok((Self { url, operator_url, _tasks: tasks }, launches))
    }

    /// The base URL of the agent's `/metrics`, `/healthz`, `/logs` and `/pods`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The base URL of the operator's `/metrics`, `/healthz`, `/logs` and `/nvcfbackend`.
    pub fn operator_url(&self) -> &str {
        &self.operator_url
    }
}

async fn serve(tasks: &mut JoinSet<()>, router: Router) -> io::Result<String> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let url = format!("http://{}", listener.local_addr()?);
    tasks.spawn(async { drop(axum::serve(listener, router).await) });
    Ok(url)
}
