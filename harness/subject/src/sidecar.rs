//! A whole sidecar: an entry point with NVIDIA's flags, which renders, writes secrets and
//! supervises a collector.

use std::fmt::{self, Write as _};
use std::io;
use std::path::{Path, PathBuf};

use byoo_renderer::Flags;
use tokio::process::Command;

use crate::command::{ROLE_VARIABLE, bare_command, own_command};
use crate::container::Image;

/// Where an entry point finds its collector.
pub(crate) const COLLECTOR_PATH: &str = "/app/otelcol-contrib";

/// A kind of sidecar.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Sidecar {
    /// An executable on this machine.
    Program {
        /// The entry point.
        entry_point: PathBuf,
        /// What it finds at `/app/otelcol-contrib`, if the user says.
        collector: Option<Collector>,
    },
    /// The image that is shipped.
    Image(Image),
}

/// The collector that is put behind an entry point.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Collector {
    /// The pipeline in this executable.
    Embedded,
    /// An executable on this machine.
    Program(PathBuf),
}

impl Sidecar {
    /// Reads `PATH` or `PATH,collector=PATH`.
    pub(crate) fn program(text: &str) -> Option<Self> {
        let (entry_point, collector) = match text.split_once(",collector=") {
            None => (text, None),
            Some((_, "")) => return None,
            Some((entry_point, "embedded")) => (entry_point, Some(Collector::Embedded)),
            Some((entry_point, path)) => (entry_point, Some(Collector::Program(path.into()))),
        };
        (!entry_point.is_empty())
            .then(|| Self::Program { entry_point: entry_point.into(), collector })
    }

    /// Its collector alone, able to read `folder`.
    pub(crate) fn collector(&self, folder: &Path) -> io::Result<Command> {
        match self {
            Self::Image(image) => image.entered_at(COLLECTOR_PATH).command(folder),
            Self::Program { collector: Some(collector), .. } => collector.command(),
            Self::Program { collector: None, .. } => {
                Err(io::Error::other("the sidecar's collector is unknown; add `,collector=PATH`"))
            }
        }
    }

    /// Whether the collector that the user named can be reached only through a shim.
    pub(crate) fn needs_shim(&self) -> bool {
        matches!(self, Self::Program { collector: Some(collector), .. }
            if *collector != Collector::Program(COLLECTOR_PATH.into()))
    }

    /// The entry point, with the agent's flags. Unless a shim does so, its last arguments send the
    /// collector to `pipe`.
    pub(crate) fn command(&self, flags: &Flags, folder: &Path, pipe: &Path) -> io::Result<Command> {
        let mut command = match self {
            Self::Program { entry_point, .. } => bare_command(entry_point),
            Self::Image(image) => image.writing_command(folder)?,
        };
        command.args(flags.to_args());
        if !self.needs_shim() {
            command.args(["--", "--config"]).arg(pipe);
        }
        Ok(command)
    }

    /// A script for `/app/otelcol-contrib` that runs the collector on `pipe` in place of the
    /// `rendered` file, unless the sidecar has a collector there already.
    pub(crate) fn shim(&self, rendered: &Path, pipe: &Path) -> io::Result<Option<String>> {
        let collector = match self {
            Self::Program { collector: Some(collector), .. } if self.needs_shim() => collector,
            Self::Program { collector: None, .. } if !Path::new(COLLECTOR_PATH).exists() => {
                &Collector::Embedded
            }
            Self::Program { .. } | Self::Image(_) => return Ok(None),
        };
        let quote = |path: &Path| {
            let quoted = shlex::try_quote(&path.to_string_lossy()).map(String::from);
            quoted.map_err(io::Error::other)
        };
        let run = match collector {
            Collector::Embedded => {
                format!("{ROLE_VARIABLE}=1 exec {} collector", quote(&std::env::current_exe()?)?)
            }
            // A bare name is looked up on the path, as it is for `collector:`.
            Collector::Program(name) if name.parent() == Some("".as_ref()) => {
                format!("exec {}", quote(name)?)
            }
            Collector::Program(path) => format!("exec {}", quote(&std::path::absolute(path)?)?),
        };
        let mut script =
            format!("#!/bin/sh\nrendered={} pipe={}\n", quote(rendered)?, quote(pipe)?);
        script.push_str(
            r#"for word; do
  case $word in *"$rendered") word=${word%"$rendered"}$pipe ;; esac
  shift && set -- "$@" "$word"
done
"#,
        );
        writeln!(script, r#"{run} "$@""#).map_err(io::Error::other)?;
        Ok(Some(script))
    }
}

impl Collector {
    fn command(&self) -> io::Result<Command> {
        match self {
            Self::Embedded => own_command("collector"),
            Self::Program(path) => Ok(bare_command(path)),
        }
    }
}

impl fmt::Display for Sidecar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Image(image) => write!(f, "sidecar-image:{image}"),
            Self::Program { entry_point, collector } => {
                write!(f, "sidecar:{}", entry_point.display())?;
                match collector {
                    None => Ok(()),
                    Some(Collector::Embedded) => f.write_str(",collector=embedded"),
                    Some(Collector::Program(path)) => write!(f, ",collector={}", path.display()),
                }
            }
        }
    }
}
