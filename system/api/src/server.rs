//! Starts and stops the API.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;

use axum::serve::ListenerExt;
use secrecy::{ExposeSecret, SecretString};
use tokio::net::TcpListener;
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::app::App;
use crate::auth::generate_token;
use crate::model::{Account, Telemetry, TelemetryRequest, default_limit};
use crate::store::{Store, StoredSecret};
use crate::{Client, DEFAULT_ACCOUNT, Problem, StartError, routes};

/// Settings, all read once at start-up.
#[derive(Debug, Clone)]
pub struct Config {
    /// Where to listen. Port 0 picks a free one.
    pub listen: SocketAddr,
    /// Where state is kept; by default in memory.
    pub data_dir: Option<PathBuf>,
    /// The administrator's token, which holds every scope; by default a generated one.
    pub token: Option<SecretString>,
    /// The default account's limit on endpoints, when the account is first made.
    pub max_telemetries: u32,
    /// `nvcf.telemetry.enabled`: whether endpoints can be registered and attached to functions.
    pub function_telemetry: bool,
    /// `nvct.telemetry.enabled`: whether endpoints can be attached to tasks.
    pub task_telemetry: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            listen: (Ipv4Addr::LOCALHOST, 0).into(),
            data_dir: None,
            token: None,
            max_telemetries: default_limit(),
            function_telemetry: true,
            task_telemetry: true,
        }
    }
}

/// A running API. Dropping it stops it.
pub struct Server {
    app: App,
    client: Client,
    agent_client: Client,
    serving: tokio::task::JoinHandle<io::Result<()>>,
    stop: DropGuard,
}

impl Server {
    /// Opens the store and starts to serve.
    pub async fn start(config: Config) -> Result<Self, StartError> {
        let app = App {
            store: Store::open(config.data_dir.as_deref())?,
            token: config.token.unwrap_or_else(|| generate_token().into()),
            agent_token: generate_token().into(),
            function_telemetry: config.function_telemetry,
            task_telemetry: config.task_telemetry,
            stopping: CancellationToken::new(),
        };
        let account = Account {
            nca_id: DEFAULT_ACCOUNT.into(),
            max_telemetries_allowed: config.max_telemetries,
        };
        account.check()?;
        let set_up = app.store.transact(move |db| match db.count::<Account>(DEFAULT_ACCOUNT)? {
            0 => db.put(DEFAULT_ACCOUNT, &DEFAULT_ACCOUNT, &account),
            _ => Ok(()),
        });
        set_up.await?;

        let cannot_listen = |source| StartError::Listen { address: config.listen, source };
        let listener = TcpListener::bind(config.listen).await.map_err(cannot_listen)?;
        let url = format!("http://{}", listener.local_addr().map_err(cannot_listen)?);
        let client = Client::new(&url, app.token.expose_secret())?;
        let agent_client = client.with_token(app.agent_token.expose_secret())?;
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        let serve = axum::serve(listener, routes::router(app.clone()))
            .with_graceful_shutdown(app.stopping.clone().cancelled_owned());
        let stop = app.stopping.clone().drop_guard();
        Ok(Self { app, client, agent_client, serving: tokio::spawn(serve.into_future()), stop })
    }

    /// The base URL of every route.
    pub fn url(&self) -> &str {
        self.client.url()
    }

    /// The administrator's token.
    pub fn token(&self) -> &str {
        self.app.token.expose_secret()
    }

    /// A client that holds every scope and acts for [`DEFAULT_ACCOUNT`].
    pub fn client(&self) -> Client {
        self.client.clone()
    }

    /// A client for the cluster's agent. It opens the cluster routes and no others.
    pub fn agent_client(&self) -> Client {
        self.agent_client.clone()
    }

    /// Stores an endpoint in the default account as a release without the provider rules did,
    /// to reproduce a database that has been upgraded.
    pub async fn store_unchecked(&self, request: &TelemetryRequest) -> Result<Telemetry, Problem> {
        let telemetry = Telemetry::new(request);
        let secret = StoredSecret(request.secret.typed().map_err(Problem::bad_request)?);
        let store = self.app.store.transact(move |db| {
            db.put(DEFAULT_ACCOUNT, &telemetry.telemetry_id, &secret)?;
            db.put(DEFAULT_ACCOUNT, &telemetry.telemetry_id, &telemetry)?;
            Ok(telemetry)
        });
        store.await
    }

    /// Stops, and waits until the port and the data folder are free.
    pub async fn stop(self) {
        drop(self.stop);
        drop(self.serving.await);
    }
}
