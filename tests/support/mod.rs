//! Runs the `byoo` executable as a user would, in a folder of its own.
#![allow(dead_code, reason = "each test binary uses a part")]

pub mod own_config;
pub mod up;

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

/// The executable under test.
pub const BYOO: &str = env!("CARGO_BIN_EXE_byoo");

/// An empty working folder.
pub struct Folder(TempDir);

/// What a command gave.
pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path().join(name)).unwrap()
    }

    /// Writes a shell script, and gives the `--subject` that names it.
    pub fn script_subject(&self, name: &str, body: &str) -> String {
        let path = self.write(name, format!("#!/bin/sh\n{body}\n"));
        std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o755)).unwrap();
        format!("collector:{}", path.display())
    }

    /// The same for a sidecar's entry point.
    pub fn entry_point(&self, body: &str) -> String {
        self.script_subject("entry-point", body).replacen("collector:", "sidecar:", 1)
    }

    /// The same for a script that acts only when it is to run a config. The embedded collector
    /// answers `components` and the other subcommands.
    pub fn running_subject(&self, name: &str, body: &str) -> String {
        let others = format!(r#"[ "$1" = --config ] || exec '{BYOO}' collector "$@""#);
        self.script_subject(name, &format!("{others}\n{body}"))
    }

    /// `byoo` with these arguments, and none of the settings that the tests themselves were given.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(BYOO);
        command.args(args).current_dir(self.path());
        for (name, _) in
            std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("BYOO_"))
        {
            command.env_remove(name);
        }
        command.env_remove("CLICOLOR_FORCE");
        command
    }

    pub fn byoo(&self, args: &[&str]) -> Outcome {
        self.command(args).output().unwrap().into()
    }
}

impl From<Output> for Outcome {
    fn from(Output { status, stdout, stderr }: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: status.code().unwrap_or(-1), stdout: text(stdout), stderr: text(stderr) }
    }
}

impl Outcome {
    /// Asserts the exit code, showing the output if it is another.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that the output holds each of `parts`.
    #[track_caller]
    pub fn says(self, parts: &[&str]) -> Self {
        let all = format!("{}{}", self.stdout, self.stderr);
        for part in parts {
            assert!(all.contains(part), "`{part}` is not in:\n{all}");
        }
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}:\n{}\n{}", self.stdout, self.stderr))
    }
}

/// Polls until `probe` gives something.
#[track_caller]
pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_mins(1);
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// A path that `.ci/run` provides for tests against real programs.
#[track_caller]
pub fn provided(variable: &str) -> String {
    std::env::var(variable).unwrap_or_else(|_| panic!("set {variable}; see .ci/run"))
}
