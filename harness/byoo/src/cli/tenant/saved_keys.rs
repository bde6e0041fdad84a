//! The keys that `api-key generate` has saved. Each is kept under its API's URL, so that it is
//! never sent to another.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use byoo_contract::launch::WorkloadKind;

use crate::cli::exit::Failure;

type Keys = BTreeMap<String, BTreeMap<WorkloadKind, String>>;

fn folder() -> Option<PathBuf> {
    let set = std::env::var_os("XDG_STATE_HOME").filter(|path| !path.is_empty());
    let usual = || Some(std::env::home_dir()?.join(".local/state"));
    Some(set.map(PathBuf::from).or_else(usual)?.join("byoo"))
}

fn read(folder: &Path) -> Result<Keys, Failure> {
    let path = folder.join("keys.json");
    let unreadable = |why: &dyn std::fmt::Display| {
        Failure::could_not_run(format!("cannot read {}: {why}", path.display()))
    };
    match std::fs::read(&path) {
        Ok(json) => {
            serde_json::from_slice(&json).map_err(|_| unreadable(&"it is damaged; delete it"))
        }
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Keys::new()),
        Err(error) => Err(unreadable(&error)),
    }
}

pub(super) fn saved_key(url: &str, kind: WorkloadKind) -> Result<Option<String>, Failure> {
    let Some(folder) = folder() else { return Ok(None) };
    Ok(read(&folder)?.get_mut(url).and_then(|keys| keys.remove(&kind)))
}

/// Replaces the saved key of one kind for the API at `url`, and says where it is.
pub fn save_key(url: &str, kind: WorkloadKind, key: &str) -> Result<PathBuf, Failure> {
    let folder = folder()
        .ok_or_else(|| Failure::could_not_run("set HOME or XDG_STATE_HOME to save a key"))?;
    let mut keys = read(&folder)?;
    keys.entry(url.into()).or_default().insert(kind, key.into());
    let path = folder.join("keys.json");
    crate::secret_file::replace(&path, &serde_json::json!(keys).to_string())?;
    Ok(path)
}
