//! What writes a pod's config and secret files: our renderer, or the user's own.

use std::process::ExitStatus;
use std::str::FromStr;
use std::time::Duration;
use std::{fmt, io};

use byoo_contract::launch::Environment;
use byoo_renderer::Flags;

use crate::command::bare_command;
use crate::process::Process;
use crate::secrets::Secrets;

/// Limit: a run of `--renderer`. Past it: the case is inconclusive.
const TIME_LIMIT: Duration = Duration::from_secs(30);

/// A kind of renderer.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Renderer {
    /// The one in this executable.
    #[default]
    BuiltIn,
    /// A command that gets the sidecar's flags and variables, writes the files and exits.
    Command {
        /// The executable.
        program: String,
        /// Its own arguments, which come before the sidecar's.
        args: Vec<String>,
    },
}

/// Text that is no command.
#[derive(Debug, thiserror::Error)]
#[error("a renderer is a program and its arguments, quoted as in a shell")]
pub struct BadCommand;

/// Why a renderer wrote no config.
#[derive(Debug, thiserror::Error)]
pub enum RenderError {
    /// It ran, and turned its input down.
    #[error("the renderer refused: {0}")]
    Refused(String),
    /// It could not be run, or did not end.
    #[error("the renderer cannot be run: {0}")]
    CannotRun(#[from] io::Error),
}

impl RenderError {
    pub(crate) fn of_exit(status: ExitStatus, log: &str) -> Self {
        let last_line = log.lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default();
        Self::Refused(format!("{status}: {last_line}"))
    }
}

impl FromStr for Renderer {
    type Err = BadCommand;

    fn from_str(text: &str) -> Result<Self, BadCommand> {
        let mut words = shlex::split(text).ok_or(BadCommand)?.into_iter();
        Ok(Self::Command { program: words.next().ok_or(BadCommand)?, args: words.collect() })
    }
}

impl fmt::Display for Renderer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::Command { program, args } = self else { return f.write_str("built-in") };
        let words = [program].into_iter().chain(args).map(String::as_str);
        f.write_str(&shlex::try_join(words).unwrap_or_default())
    }
}

impl Renderer {
    /// Writes the files that `flags` names.
    pub(crate) async fn prepare(
        &self,
        flags: &Flags,
        environment: &Environment,
        secrets: &Secrets,
    ) -> Result<(), RenderError> {
        let Self::Command { program, args } = self else {
            let prepared = byoo_renderer::prepare(flags, environment);
            return prepared.map_err(|error| RenderError::Refused(error.to_string()));
        };
        let mut command = bare_command(program.as_ref());
        command.args(args).args(flags.to_args()).envs(environment);
        let named = |error: io::Error| io::Error::new(error.kind(), format!("{program}: {error}"));
        let mut process = Process::spawn_watched(command, secrets).map_err(named)?;
        let late = || named(io::Error::other(format!("still running after {TIME_LIMIT:?}")));
        let status = process.finish_within(TIME_LIMIT).await?.ok_or_else(late)?;
        if status.success() { Ok(()) } else { Err(RenderError::of_exit(status, &process.log())) }
    }
}
