//! Starts and stops the API.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;

use axum::serve::ListenerExt;
use secrecy::{ExposeSecret, SecretString};
use tokio::net::TcpListener;
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::auth::generate_token;
use crate::model::{Account, Telemetry, TelemetryRequest, default_limit};
use crate::store::{Store, StoredSecret};
use crate::{Client, ClientError, Problem, routes};

/// The account that the administrator's token acts for.
pub const DEFAULT_ACCOUNT: &str = "nvcf-default";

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

/// Why the API did not start.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    /// The address is taken or not ours.
    #[error("cannot listen on {address}: {source}")]
    Listen {
        /// The address asked for.
        address: SocketAddr,
        /// The system's reason.
        source: io::Error,
    },
    /// The data folder cannot be written.
    #[error("cannot use the data folder {}: {source}", path.display())]
    DataDir {
        /// The folder.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
    /// Another process has the data folder.
    #[error("the data folder {} is in use by another process", .0.display())]
    DataDirInUse(PathBuf),
    /// A newer release wrote the data folder.
    #[error("the data folder has schema version {found}, and this release reads up to {known}")]
    NewerSchema {
        /// The folder's version.
        found: u32,
        /// The latest that this release knows.
        known: u32,
    },
    /// The database cannot be opened.
    #[error("cannot open the database: {0}")]
    Database(#[from] rusqlite::Error),
    /// The default account cannot be stored.
    #[error("cannot set up the default account: {0}")]
    Account(#[from] Problem),
    /// The token cannot be sent in a header.
    #[error(transparent)]
    Client(#[from] ClientError),
}

/// What handlers share.
#[derive(Clone)]
pub(crate) struct App {
    pub store: Store,
    pub token: SecretString,
    pub agent_token: SecretString,
    pub function_telemetry: bool,
    pub task_telemetry: bool,
    pub stopping: CancellationToken,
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
