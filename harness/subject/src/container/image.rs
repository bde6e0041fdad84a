//! The name of a container image.

use std::path::Path;
use std::str::FromStr;
use std::{fmt, io};

use tokio::process::Command;

use crate::command::own_command;

/// What finds the engine. The container gets every other variable but the harness's own.
pub const ENGINE_VARIABLES: [&str; 5] =
    ["DOCKER_HOST", "DOCKER_CONFIG", "DOCKER_AUTH_CONFIG", "HOME", "XDG_RUNTIME_DIR"];

/// A container image, spelled `REF` or `REF,entrypoint=PATH`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Image {
    pub(super) reference: String,
    pub(super) entrypoint: Option<String>,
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
        self.command_with(&[], folder)
    }

    /// The same, and the container can write wherever `folder` lets any user.
    pub(crate) fn writing_command(&self, folder: &Path) -> io::Result<Command> {
        self.command_with(&["--writable"], folder)
    }

    /// The same image with another entry point.
    pub(crate) fn entered_at(&self, path: &str) -> Self {
        Self { entrypoint: Some(path.into()), ..self.clone() }
    }

    fn command_with(&self, flags: &[&str], folder: &Path) -> io::Result<Command> {
        let mut command = own_command("container")?;
        command.args(flags);
        let engine =
            ENGINE_VARIABLES.iter().filter_map(|&name| Some((name, std::env::var_os(name)?)));
        command.envs(engine).arg(self.to_string()).arg(folder).arg("--");
        Ok(command)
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
