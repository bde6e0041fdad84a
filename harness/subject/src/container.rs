//! Runs an image as if it were a local program: on the host's network, with the same paths,
//! output, signals and exit code.
//!
//! The engine, not the harness, is a container's parent, so killing a process group would leave it
//! running. Two small processes close that gap. The *stand-in* is the child that the harness
//! signals and waits for. The *keeper* is outside its group, and removes the container when the
//! pipe between them closes, which it does however the stand-in ends.

mod image;
mod keeper;

use std::io;
use std::process::Stdio;

use tokio::io::AsyncWriteExt;
use tokio::process::Command;
use tokio::runtime::Runtime;
use tokio::signal::unix::{SignalKind, signal};

pub use self::image::Image;
pub use self::keeper::{Args, Error};
use crate::reaper::MARKER_VARIABLE;

/// Acts as the stand-in or the keeper, and gives the container's exit code.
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
    // It must outlast the harness, to remove the container.
    keeper.env_remove(MARKER_VARIABLE);
    let mut keeper = keeper.process_group(0).stdin(Stdio::piped()).spawn()?;
    let mut pipe = keeper.stdin.take().ok_or_else(|| io::Error::other("the keeper has no pipe"))?;
    loop {
        tokio::select! {
            status = keeper.wait() => return Ok(status?.code().unwrap_or(1) as u8),
            _ = terminate.recv() => drop(pipe.write_u8(0).await),
        }
    }
}
