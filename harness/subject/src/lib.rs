//! The collector under test: a process of its own that is given `--config FILE`.

mod address;
pub mod container;
mod output;
pub mod overlay;
mod process;
pub mod reaper;
mod renderer;
mod secrets;

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use tokio::process::Command;

pub use self::address::PodAddress;
pub use self::output::log_tail;
pub use self::process::{Exit, GRACE_PERIOD, Process};
pub use self::renderer::{RenderError, Renderer};
pub use self::secrets::Secrets;

/// Tells the current executable to act as `byoo`, even if it is a test.
pub const ROLE_VARIABLE: &str = "BYOO_AS_COMMAND";

/// A kind of collector.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Subject {
    /// The pipeline in this executable.
    #[default]
    Embedded,
    /// An OpenTelemetry Collector executable, or a script that ends in one.
    Collector(PathBuf),
    /// A container image whose entry point is a Collector.
    Image(container::Image),
}

/// Text that names no subject.
#[derive(Debug, thiserror::Error)]
#[error("a subject is `embedded`, `collector:PATH`, `image:REF` or `image:REF,entrypoint=PATH`")]
pub struct UnknownSubject;

impl FromStr for Subject {
    type Err = UnknownSubject;

    fn from_str(text: &str) -> Result<Self, UnknownSubject> {
        match text.split_once(':') {
            None if text.eq_ignore_ascii_case("embedded") => Ok(Self::Embedded),
            Some(("collector", path)) if !path.is_empty() => Ok(Self::Collector(path.into())),
            Some(("image", image)) => image.parse().map(Self::Image).map_err(|_| UnknownSubject),
            _ => Err(UnknownSubject),
        }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Embedded => f.write_str("embedded"),
            Self::Collector(path) => write!(f, "collector:{}", path.display()),
            Self::Image(image) => write!(f, "image:{image}"),
        }
    }
}

impl Subject {
    /// The command that runs the subject on `config`, with a cleared environment.
    pub fn command(&self, config: &Path) -> std::io::Result<Command> {
        self.subcommand(None, config)
    }

    /// The command that only checks `config`.
    pub fn validation(&self, config: &Path) -> std::io::Result<Command> {
        self.subcommand(Some("validate"), config)
    }

    fn subcommand(&self, name: Option<&str>, config: &Path) -> std::io::Result<Command> {
        let mut command = match self {
            Self::Embedded => own_command("collector")?,
            Self::Collector(path) => bare_command(path),
            Self::Image(image) => image.command(config.parent().unwrap_or(config))?,
        };
        command.args(name).arg("--config").arg(config);
        Ok(command)
    }
}

/// Runs this executable again as `byoo SUBCOMMAND`, with a cleared environment.
pub fn own_command(subcommand: &str) -> std::io::Result<Command> {
    let mut command = bare_command(&std::env::current_exe()?);
    command.env(ROLE_VARIABLE, "1").arg(subcommand);
    Ok(command)
}

/// Runs `program` with a cleared environment.
pub fn bare_command(program: &Path) -> Command {
    let mut command = Command::new(program);
    // A wrapper script needs to find its tools.
    command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    command
}
