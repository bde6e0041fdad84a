//! What stands behind a case's federation target: the embedded store, or a real VictoriaMetrics.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use byoo_mocks::cluster::SharedCluster;
use byoo_mocks::federation::{Federation, Monitors, Pages};
use byoo_wire::transport::Transport;
use tempfile::TempDir;

use crate::address::PodAddress;
use crate::command::bare_command;
use crate::container::Image;
use crate::process::Process;
use crate::reaper;

const PORT: u16 = 8428;
const CATCH_UP_LIMIT: Duration = Duration::from_mins(1);

/// The value of `--federation`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum StoreKind {
    /// The store in this process.
    #[default]
    Embedded,
    /// A single-node VictoriaMetrics executable.
    VictoriaMetrics(PathBuf),
    /// An image whose entry point is one.
    Image(Image),
}

/// Text that names no store.
#[derive(Debug, thiserror::Error)]
#[error("a federation target is `embedded`, `victoria-metrics:PATH` or `image:REF`")]
pub struct UnknownStore;

impl FromStr for StoreKind {
    type Err = UnknownStore;

    fn from_str(text: &str) -> Result<Self, UnknownStore> {
        match text.split_once(':') {
            None if text.eq_ignore_ascii_case("embedded") => Ok(Self::Embedded),
            Some(("victoria-metrics", path)) if !path.is_empty() => {
                Ok(Self::VictoriaMetrics(path.into()))
            }
            Some(("image", image)) => image.parse().map(Self::Image).map_err(|_| UnknownStore),
            _ => Err(UnknownStore),
        }
    }
}

impl fmt::Display for StoreKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Embedded => f.write_str("embedded"),
            Self::VictoriaMetrics(path) => write!(f, "victoria-metrics:{}", path.display()),
            Self::Image(image) => write!(f, "image:{image}"),
        }
    }
}

/// Why a real store cannot serve a case.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// It did not start, exited or never caught up.
    #[error("the federation target {0}")]
    Failed(String),
    /// A file, socket or process could not be had.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// A real store, with the pages that it scrapes. Dropping it ends both.
pub struct RealStore {
    process: Process,
    _pages: Pages,
    _folder: TempDir,
    _address: PodAddress,
}

impl StoreKind {
    /// Puts a store of `cluster` behind `front`. A real one is returned for the caller to hold.
    pub async fn start(
        &self,
        front: &Federation,
        cluster: &SharedCluster,
        monitors: Monitors,
    ) -> Result<Option<RealStore>, StoreError> {
        let folder = reaper::scratch_folder()?;
        let (mut command, data) = match self {
            Self::Embedded => {
                front.embed(cluster.clone(), monitors);
                return Ok(None);
            }
            Self::VictoriaMetrics(program) => (bare_command(program), folder.path().join("data")),
            Self::Image(image) => (image.command(folder.path())?, "/tmp/data".into()),
        };
        let (pages, address) =
            (Pages::serve(cluster.clone(), monitors).await?, PodAddress::claim().await?);
        let (listen, config) =
            (format!("{}:{PORT}", address.ip()), folder.path().join("scrape.json"));
        std::fs::write(&config, pages.scrape_config())?;
        command.arg("-storageDataPath").arg(data).arg("-promscrape.config").arg(config);
        command.args([
            "-httpListenAddr",
            &listen,
            "-promscrape.maxScrapeSize=1GiB",
            "-loggerLevel=WARN",
        ]);
        // By default its caches are sized by the machine, and many cases run at once.
        command.arg("-memory.allowedBytes=256MiB");
        let process = Process::spawn(command)
            .map_err(|error| StoreError::Failed(format!("{self} cannot be started: {error}")))?;
        front.relay(
            &pages,
            Transport::plain().http_client().map_err(std::io::Error::other)?,
            format!("http://{listen}"),
        );
        Ok(Some(RealStore { process, _pages: pages, _folder: folder, _address: address }))
    }
}

impl RealStore {
    /// Waits until `front` shows the cluster as it is now.
    pub async fn catch_up(&mut self, front: &Federation) -> Result<(), StoreError> {
        let problem = tokio::select! {
            () = front.caught_up() => return Ok(()),
            () = self.process.exited() => "exited",
            () = tokio::time::sleep(CATCH_UP_LIMIT) => "never showed the cluster's series",
        };
        self.process.stop().await?;
        let last_words = self.process.log().lines().last().map(|line| format!(": {line}"));
        Err(StoreError::Failed(format!("{problem}{}", last_words.unwrap_or_default())))
    }
}
