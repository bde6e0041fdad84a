//! What is tested: a collector that is given `--config FILE`, or a whole sidecar around one.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::str::FromStr;
use std::time::Duration;

use tokio::process::Command;

use crate::command::{bare_command, own_command};
use crate::process::Process;
use crate::sidecar::{Collector, Sidecar};
use crate::{container, reaper};

const LIST_LIMIT: Duration = Duration::from_secs(10);

/// A kind of subject.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Subject {
    /// The pipeline in this executable.
    #[default]
    Embedded,
    /// An OpenTelemetry Collector executable, or a script that ends in one.
    Collector(PathBuf),
    /// A container image whose entry point is a Collector.
    Image(container::Image),
    /// An entry point that renders, writes secrets and supervises.
    Sidecar(Sidecar),
}

/// Text that names no subject.
#[derive(Debug, thiserror::Error)]
#[error(
    "a subject is `embedded`, `collector:PATH`, `image:REF[,entrypoint=PATH]`, \
     `sidecar:PATH[,collector=PATH]` or `sidecar-image:REF[,entrypoint=PATH]`"
)]
pub struct UnknownSubject;

impl FromStr for Subject {
    type Err = UnknownSubject;

    fn from_str(text: &str) -> Result<Self, UnknownSubject> {
        match text.split_once(':') {
            None if text.eq_ignore_ascii_case("embedded") => Ok(Self::Embedded),
            Some(("collector", path)) if !path.is_empty() => Ok(Self::Collector(path.into())),
            Some(("image", image)) => image.parse().map(Self::Image).map_err(|_| UnknownSubject),
            Some(("sidecar", text)) => {
                Sidecar::program(text).map(Self::Sidecar).ok_or(UnknownSubject)
            }
            Some(("sidecar-image", image)) => {
                Ok(Self::Sidecar(Sidecar::Image(image.parse().map_err(|_| UnknownSubject)?)))
            }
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
            Self::Sidecar(sidecar) => sidecar.fmt(f),
        }
    }
}

impl Subject {
    /// Whether its collector is known to be the pipeline in this executable.
    pub fn is_embedded(&self) -> bool {
        matches!(
            self,
            Self::Embedded
                | Self::Sidecar(Sidecar::Program { collector: Some(Collector::Embedded), .. })
        )
    }

    /// Whether a container engine runs it.
    pub fn is_image(&self) -> bool {
        matches!(self, Self::Image(_) | Self::Sidecar(Sidecar::Image(_)))
    }

    /// Its entry point, if it is a whole sidecar.
    pub fn sidecar(&self) -> Option<&Sidecar> {
        if let Self::Sidecar(sidecar) = self { Some(sidecar) } else { None }
    }

    /// The command that runs its collector on `config`, with a cleared environment.
    pub fn command(&self, config: &Path) -> std::io::Result<Command> {
        self.subcommand(None, config)
    }

    /// The command that only checks `config`.
    pub fn validation(&self, config: &Path) -> std::io::Result<Command> {
        self.subcommand(Some("validate"), config)
    }

    /// The command that prints the effective settings of `config` as JSON.
    pub(crate) fn printing(&self, config: &Path) -> std::io::Result<Command> {
        let mut command = self.program(config.parent().unwrap_or(config))?;
        command.args(["print-config", "--format", "json", "--config"]).arg(config);
        Ok(command)
    }

    /// The output of a subcommand that needs no config, if it succeeds.
    async fn ask(&self, subcommand: &str) -> Option<String> {
        let folder = reaper::scratch_folder().ok()?;
        let mut command = self.program(folder.path()).ok()?;
        command.arg(subcommand);
        let mut process = Process::spawn(command).ok()?;
        process.finish_within(LIST_LIMIT).await.ok()?.filter(ExitStatus::success)?;
        Some(process.log())
    }

    /// Whether each of the subject's feature gates is on by default, if it can list them.
    pub async fn feature_gates(&self) -> Option<BTreeMap<String, bool>> {
        let table = self.ask("featuregate").await?;
        let rows = table.lines().map(str::split_whitespace);
        Some(
            rows.filter_map(|mut row| Some((row.next()?.into(), row.next()?.parse().ok()?)))
                .collect(),
        )
    }

    /// The types of extension and exporter that the subject has, if it can list them.
    pub async fn components(&self) -> Option<BTreeSet<String>> {
        let list: serde_json::Value =
            serde_saphyr::from_str(&self.ask("components").await?).ok()?;
        let all = list["exporters"].as_array()?.iter().chain(list["extensions"].as_array()?);
        all.map(|component| Some(component["name"].as_str()?.to_owned())).collect()
    }

    /// Its collector's executable, able to read `folder`.
    fn program(&self, folder: &Path) -> std::io::Result<Command> {
        match self {
            Self::Embedded => own_command("collector"),
            Self::Collector(path) => Ok(bare_command(path)),
            Self::Image(image) => image.command(folder),
            Self::Sidecar(sidecar) => sidecar.collector(folder),
        }
    }

    fn subcommand(&self, name: Option<&str>, config: &Path) -> std::io::Result<Command> {
        let mut command = self.program(config.parent().unwrap_or(config))?;
        command.args(name).arg("--config").arg(config);
        Ok(command)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sidecar_prints_as_it_was_written() {
        let valid = [
            "sidecar:a",
            "sidecar:a,collector=b/c",
            "sidecar:a,collector=embedded",
            "sidecar-image:a:1",
        ];
        for text in valid {
            assert_eq!(text.parse::<Subject>().unwrap().to_string(), text);
        }
        for text in ["sidecar:", "sidecar:a,collector=", "sidecar:,collector=b", "sidecar-image:"] {
            assert!(text.parse::<Subject>().is_err(), "{text}");
        }
    }
}
