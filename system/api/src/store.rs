//! Durable state: one SQLite database of documents, and a second one for secrets and keys.
//!
//! The second is attached to the first, so one transaction covers both: an endpoint is never
//! stored without its secret, even across a crash.

mod document;

use std::fs::{DirBuilder, File, OpenOptions};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use rusqlite::Connection;
use tokio::sync::watch;

pub(crate) use self::document::{Document, Grant, StoredSecret, TaskEvents, Transaction};
use crate::{Problem, StartError};

/// Each entry takes the schema from its index to the next version.
const MIGRATIONS: &[&str] =
    &[include_str!("store/schema_1.sql"), include_str!("store/schema_2.sql")];

#[derive(Clone)]
pub(crate) struct Store(Arc<Inner>);

struct Inner {
    connection: Mutex<Connection>,
    revision: watch::Sender<u64>,
    _folder_lock: Option<File>,
}

impl Store {
    /// Opens the store in `folder`, or one in memory.
    pub fn open(folder: Option<&Path>) -> Result<Self, StartError> {
        let folder_lock = folder.map(claim).transpose()?;
        let place = |name| folder.map_or(":memory:".into(), |parent| parent.join(name));
        let mut connection = Connection::open(place("api.db"))?;
        connection.execute("ATTACH ?1 AS vault", [place("secrets.db").to_string_lossy()])?;
        // Otherwise a replaced secret would linger in a free page.
        connection.pragma_update(None, "secure_delete", true)?;
        migrate(&mut connection)?;
        // A random start keeps an agent from mistaking a restarted API's state for the one it has.
        let revision = watch::Sender::new(rand::random::<u32>().into());
        Ok(Self(Arc::new(Inner {
            connection: Mutex::new(connection),
            revision,
            _folder_lock: folder_lock,
        })))
    }

    /// Runs `work` alone and atomically. What it wrote is durable once this returns `Ok`.
    pub async fn transact<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Transaction<'_>) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let store = Arc::clone(&self.0);
        let task = tokio::task::spawn_blocking(move || {
            let mut connection = store.connection.lock();
            let changes = connection.total_changes();
            let transaction = connection.transaction()?;
            let result = work(&Transaction(&transaction))?;
            transaction.commit()?;
            if connection.total_changes() != changes {
                store.revision.send_modify(|revision| *revision += 1);
            }
            Ok(result)
        });
        task.await.map_err(Problem::internal)?
    }

    /// A number that moves on after each write.
    pub fn revision(&self) -> watch::Receiver<u64> {
        self.0.revision.subscribe()
    }
}

/// Takes the folder for this process, and makes its files before SQLite would, laxly.
fn claim(folder: &Path) -> Result<File, StartError> {
    let failed = |source| StartError::DataDir { path: folder.into(), source };
    DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(failed)?;
    let create =
        |name| OpenOptions::new().create(true).append(true).mode(0o600).open(folder.join(name));
    let lock = create("lock").map_err(failed)?;
    lock.try_lock().map_err(|_| StartError::DataDirInUse(folder.into()))?;
    create("api.db").and(create("secrets.db")).map_err(failed)?;
    Ok(lock)
}

fn migrate(connection: &mut Connection) -> Result<(), StartError> {
    let transaction = connection.transaction()?;
    let found: u32 = transaction.pragma_query_value(None, "user_version", |row| row.get(0))?;
    let known = MIGRATIONS.len() as u32;
    let pending =
        MIGRATIONS.get(found as usize..).ok_or(StartError::NewerSchema { found, known })?;
    for migration in pending {
        transaction.execute_batch(migration)?;
    }
    transaction.pragma_update(None, "user_version", known)?;
    Ok(transaction.commit()?)
}
