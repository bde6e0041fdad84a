//! Holds one container, from its start to its removal.

use std::fs::{self, Permissions};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use futures::StreamExt;
use testcontainers::bollard::query_parameters::KillContainerOptions;
use testcontainers::core::client::docker_client_instance;
use testcontainers::core::{AccessMode, ImageSelection, Mount};
use testcontainers::runners::AsyncRunner;
use testcontainers::{ContainerAsync, GenericImage, ImageExt, TestcontainersError};
use tokio::io::{AsyncReadExt, copy_buf, stderr, stdout};
use tokio::net::unix::pipe;

use super::image::{ENGINE_VARIABLES, Image};
use crate::command::ROLE_VARIABLE;

/// The arguments of the stand-in and the keeper.
#[derive(Debug, clap::Args)]
pub struct Args {
    #[arg(long)]
    pub(super) keeper: bool,
    #[arg(long)]
    writable: bool,
    image: Image,
    folder: PathBuf,
    #[arg(last = true)]
    words: Vec<String>,
}

/// Why an image did not run.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Nothing answers on the engine's socket.
    #[error("an image needs a container engine, and none answers (DOCKER_HOST names one): {0}")]
    NoEngine(String),
    /// The engine refused.
    #[error(transparent)]
    Engine(#[from] TestcontainersError),
    /// A file, pipe or process could not be had.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// The client of an engine that answers.
pub(super) async fn engine() -> Result<testcontainers::bollard::Docker, Error> {
    let engine =
        docker_client_instance().await.map_err(|error| Error::NoEngine(error.to_string()))?;
    engine.ping().await.map_err(|error| Error::NoEngine(error.to_string()))?;
    Ok(engine)
}

/// Each byte on standard input is a SIGTERM, and its end is a SIGKILL.
pub(super) async fn run(args: Args) -> Result<u8, Error> {
    let mut orders = pipe::Receiver::from_owned_fd(io::stdin().as_fd().try_clone_to_owned()?)?;
    let engine = engine().await?;
    let container = start(args).await?;
    let obey = async {
        while orders.read_u8().await.is_ok() {
            let options = KillContainerOptions { signal: "SIGTERM".into() };
            engine.kill_container(container.id(), Some(options)).await.ok();
        }
    };
    let relay = async {
        let (mut from, mut to) =
            ((container.stdout(true), container.stderr(true)), (stdout(), stderr()));
        // Whoever reads the output may be gone already.
        let _ = tokio::join!(copy_buf(&mut from.0, &mut to.0), copy_buf(&mut from.1, &mut to.1));
        engine.wait_container(container.id(), None).next().await;
    };
    tokio::select! {
        () = obey => {}
        () = relay => {}
    }
    let code = container.exit_code().await;
    container.rm().await?;
    Ok(code?.unwrap_or(1) as u8)
}

async fn start(
    Args { image, folder, words, writable, .. }: Args,
) -> Result<ContainerAsync<GenericImage>, Error> {
    // The image's own user is not ours.
    open_to_all(&folder)?;
    let path = folder.to_string_lossy();
    let access = if writable { AccessMode::ReadWrite } else { AccessMode::ReadOnly };
    let mount = Mount::bind_mount(&*path, &*path).with_access_mode(access);
    let request = describe(&image).with_network("host").with_cmd(words);
    let request =
        request.with_mount(Mount::tmpfs_mount("/tmp").with_mode(0o1777)).with_mount(mount);
    let is_ours =
        |name: &str| ENGINE_VARIABLES.contains(&name) || ["PATH", ROLE_VARIABLE].contains(&name);
    let variables =
        byoo_renderer::process_environment().into_iter().filter(|(name, _)| !is_ours(name));
    Ok(variables
        .fold(request, |request, (name, value)| request.with_env_var(name, value))
        .start()
        .await?)
}

fn describe(Image { reference, entrypoint }: &Image) -> GenericImage {
    let image = match (reference.split_once('@'), reference.rsplit_once(':')) {
        (Some((name, digest)), _) => {
            GenericImage::new_with_selection(name, ImageSelection::Digest(digest.into()))
        }
        // Before a slash, a colon belongs to the registry's port.
        (_, Some((name, tag))) if !tag.contains('/') => GenericImage::new(name, tag),
        _ => GenericImage::new(reference.as_str(), "latest"),
    };
    entrypoint.iter().fold(image, |image, path| image.with_entrypoint(path))
}

/// Lets any user read what is ours. What a container wrote stays as it left it.
fn open_to_all(path: &Path) -> io::Result<()> {
    let metadata = fs::symlink_metadata(path)?;
    if metadata.uid() != rustix::process::geteuid().as_raw() {
        return Ok(());
    }
    let allow = |bits| fs::set_permissions(path, Permissions::from_mode(metadata.mode() | bits));
    if metadata.is_dir() {
        allow(0o055)?;
        fs::read_dir(path)?.try_for_each(|entry| open_to_all(&entry?.path()))?;
    } else if metadata.is_file() {
        allow(0o044)?;
    }
    Ok(())
}
