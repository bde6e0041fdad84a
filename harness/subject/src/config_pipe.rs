//! The named pipe from which a sidecar's collector reads its config.
//!
//! An entry point starts its collector as soon as it has rendered. The collector then waits at the
//! pipe while the harness reads what was rendered and applies the overlay. That needs no program
//! of ours inside an image, and shows each time that the collector starts again.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use rustix::fs::{CWD, Mode, mkfifoat};
use tokio::io::AsyncWriteExt;
use tokio::net::unix::pipe::OpenOptions;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use crate::adaptation::Adaptation;
use crate::config::Config;

const POLL: Duration = Duration::from_millis(10);

pub(crate) struct ConfigPipe {
    path: PathBuf,
    readers: Arc<AtomicU64>,
    adaptation: watch::Sender<Option<Adaptation>>,
    _task: AbortOnDropHandle<()>,
}

impl ConfigPipe {
    /// Makes a pipe at `path`, whose readers get what is then in `rendered`.
    pub fn create(path: PathBuf, rendered: PathBuf) -> io::Result<Self> {
        renew(&path)?;
        let (adaptation, published) = watch::channel(None);
        let readers = Arc::<AtomicU64>::default();
        let task = tokio::spawn(serve(path.clone(), rendered, readers.clone(), published));
        Ok(Self { path, readers, adaptation, _task: AbortOnDropHandle::new(task) })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// How often it has been opened.
    pub fn readers(&self) -> u64 {
        self.readers.load(Ordering::Relaxed)
    }

    /// Lets readers go on.
    pub fn answer_with(&self, adaptation: Adaptation) {
        self.adaptation.send_replace(Some(adaptation));
    }
}

async fn serve(
    path: PathBuf,
    rendered: PathBuf,
    readers: Arc<AtomicU64>,
    mut published: watch::Receiver<Option<Adaptation>>,
) {
    loop {
        // Opening fails until there is a reader.
        let Ok(mut pipe) = OpenOptions::new().open_sender(&path) else {
            tokio::time::sleep(POLL).await;
            continue;
        };
        // A reader that has yet to see the end of this answer must not be taken for the next one.
        if renew(&path).is_err() {
            return;
        }
        readers.fetch_add(1, Ordering::Relaxed);
        let Ok(Some(adaptation)) = published.wait_for(Option::is_some).await.map(|now| now.clone())
        else {
            return;
        };
        // The collector refuses an empty answer, as it would a config that cannot be read.
        let config = Config::read(&rendered).map(|config| adaptation.whole(&config).config);
        let text = config.ok().and_then(|config| config.to_yaml().ok()).unwrap_or_default();
        pipe.write_all(text.as_bytes()).await.ok();
    }
}

/// Puts a new pipe at `path` in one step.
fn renew(path: &Path) -> io::Result<()> {
    let next = path.with_extension("next");
    mkfifoat(CWD, &next, Mode::empty())?;
    // An image's user is not ours. The pod's folder is within a private one.
    fs::set_permissions(&next, Permissions::from_mode(0o644))?;
    fs::rename(next, path)
}
