//! Runs an image as if it were a local program: on the host's network, with the same paths,
//! output, signals and exit code.
//!
//! The engine, not the harness, is a container's parent, so killing a process group would leave it
//! running. Two small processes close that gap. The *stand-in* is the child that the harness
//! signals and waits for. The *keeper* is outside its group, and removes the container when the
//! pipe between them closes, which it does however the stand-in ends.

mod keeper;

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::str::FromStr;
use std::{fmt, io};

use tokio::io::AsyncWriteExt;
use tokio::process::Command;
use tokio::runtime::Runtime;
use tokio::signal::unix::{SignalKind, signal};

pub use self::keeper::Error;
use crate::command::own_command;

/// What finds the engine. The container gets every other variable but the harness's own.
const ENGINE_VARIABLES: [&str; 5] =
    ["DOCKER_HOST", "DOCKER_CONFIG", "DOCKER_AUTH_CONFIG", "HOME", "XDG_RUNTIME_DIR"];

/// A container image, spelled `REF` or `REF,entrypoint=PATH`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Image {
    reference: String,
    entrypoint: Option<String>,
}

/// Text that names no image.
#[derive(Debug, thiserror::Error)]
#[error("an image is `REF` or `REF,entrypoint=PATH`")]
pub struct BadImage;

impl FromStr for Image {
    type Err = BadImage;

    fn from_str(text: &str) -> Result<Self, BadImage> {
        let (reference, entrypoint) = match text.split_once(",entrypoint=") {
            Some((reference, path)) => (reference, Some(path.to_owned())),
            None => (text, None),
        };
        let is_valid = reference.starts_with(|c: char| c.is_ascii_alphanumeric())
            && !reference.contains([',', ' '])
            && entrypoint.as_deref() != Some("");
        is_valid.then(|| Self { reference: reference.into(), entrypoint }).ok_or(BadImage)
    }
}

impl fmt::Display for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.reference)?;
        self.entrypoint.iter().try_for_each(|path| write!(f, ",entrypoint={path}"))
    }
}

impl Image {
    /// A command that runs the image with a cleared environment. Arguments and variables that are
    /// added to it go to the container, which can read `folder`.
    ///
    /// The folder's files become readable to any user, so its parent must be private.
    pub fn command(&self, folder: &Path) -> io::Result<Command> {
        let mut command = own_command("container")?;
        let engine =
            ENGINE_VARIABLES.iter().filter_map(|&name| Some((name, std::env::var_os(name)?)));
        command.envs(engine).arg(self.to_string()).arg(folder).arg("--");
        Ok(command)
    }
}

/// The arguments of the stand-in and the keeper.
#[derive(Debug, clap::Args)]
pub struct Args {
    #[arg(long)]
    keeper: bool,
    image: Image,
    folder: PathBuf,
    #[arg(last = true)]
    words: Vec<String>,
}

/// Plays the stand-in or the keeper, and gives the container's exit code.
pub fn serve(args: Args) -> Result<u8, Error> {
    if args.keeper {
        runtime()?.block_on(keeper::run(args))
    } else {
        runtime()?.block_on(stand_in())
    }
}

/// Fails unless a container engine answers.
pub fn require_engine() -> Result<(), Error> {
    runtime()?.block_on(keeper::engine()).map(drop)
}

fn runtime() -> io::Result<Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}

async fn stand_in() -> Result<u8, Error> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut keeper = Command::new(std::env::current_exe()?);
    keeper.args(["container", "--keeper"]).args(std::env::args_os().skip(2));
    let mut keeper = keeper.process_group(0).stdin(Stdio::piped()).spawn()?;
    let mut pipe = keeper.stdin.take().ok_or_else(|| io::Error::other("the keeper has no pipe"))?;
    loop {
        tokio::select! {
            status = keeper.wait() => return Ok(status?.code().unwrap_or(1) as u8),
            _ = terminate.recv() => drop(pipe.write_u8(0).await),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_image_prints_as_it_was_written() {
        for text in ["otel", "host.test:5000/otel:1@sha256:ab,entrypoint=/app/otelcol-contrib"] {
            assert_eq!(text.parse::<Image>().unwrap().to_string(), text);
        }
        for text in ["", "otel,user=0", "otel,entrypoint=", "--keeper"] {
            assert!(text.parse::<Image>().is_err(), "{text}");
        }
    }
}
