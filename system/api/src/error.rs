//! What can keep the server or its store from starting.

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;

use crate::{ClientError, Problem};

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
