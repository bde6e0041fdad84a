//! What a renderer left in a pod's folders.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// One file, as it was right after rendering.
#[derive(Debug, Clone)]
pub struct WrittenFile {
    /// Its path within the pod.
    pub path: PathBuf,
    /// Whether that is in the secrets folder itself.
    pub is_in_secrets_folder: bool,
    /// Its permission bits.
    pub mode: u32,
    /// What it holds, if it is outside the secrets folder. That may be a secret.
    pub content: String,
}

/// Every file below `root` but the renderer's own input.
pub(crate) fn list(root: &Path, flags: &byoo_renderer::Flags) -> io::Result<Vec<WrittenFile>> {
    let (mut folders, mut files) = (vec![root.to_owned()], Vec::new());
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(&folder)? {
            let (path, metadata) = entry.and_then(|entry| Ok((entry.path(), entry.metadata()?)))?;
            if metadata.is_dir() {
                folders.push(path);
            } else if metadata.is_file() && path != flags.accounts_secrets {
                let is_in_secrets_folder = folder == flags.secrets_folder;
                // An image's user may keep those from us, as it should.
                let content = if is_in_secrets_folder { Vec::new() } else { fs::read(&path)? };
                files.push(WrittenFile {
                    is_in_secrets_folder,
                    mode: metadata.permissions().mode() & 0o777,
                    content: String::from_utf8_lossy(&content).into_owned(),
                    path: path.strip_prefix(root).unwrap_or(&path).into(),
                });
            }
        }
    }
    Ok(files)
}
