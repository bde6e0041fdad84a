//! A running `byoo up`, and a tenant's shell beside it.

use std::fs::File;
use std::path::Path;
use std::process::{Child, Command};

use super::{BYOO, Folder, Outcome, eventually};

/// Dropping it sends SIGKILL.
pub struct Up<'a> {
    folder: &'a Folder,
    process: Child,
}

impl<'a> Up<'a> {
    /// Starts on a free port, with its state in `data`.
    pub fn start(folder: &'a Folder, flags: &[&str]) -> Self {
        let log = File::create(folder.path().join("up.log")).unwrap();
        let mut command = folder.command(&["up", "--listen", "127.0.0.1:0", "--data-dir", "data"]);
        command.args(flags).stdout(log.try_clone().unwrap()).stderr(log);
        let up = Self { folder, process: command.spawn().unwrap() };
        up.announces("Ready.");
        up
    }

    /// Waits for `text` in its output, and gives all of that.
    #[track_caller]
    pub fn announces(&self, text: &str) -> String {
        eventually(&format!("`byoo up` prints `{text}`"), || {
            let log = self.folder.read("up.log");
            assert!(!log.contains("error:"), "{log}");
            log.contains(text).then_some(log)
        })
    }

    /// Runs a script with the variables that `byoo up` offers, and no others of the user's.
    pub fn shell(&self, script: &str) -> Outcome {
        let tools = std::env::var("PATH").unwrap();
        let path = format!("{}:{tools}", Path::new(BYOO).parent().unwrap().display());
        let mut shell = Command::new("sh");
        shell
            .env_clear()
            .env("PATH", path)
            .env("HOME", self.folder.path())
            .current_dir(self.folder.path());
        shell.args(["-ec", &format!(". data/env.sh\n{script}")]).output().unwrap().into()
    }

    /// Registers the mock of `provider` for `types`, and gives the endpoint's id.
    pub fn register(&self, provider: &str, types: &str, secret_file: &str) -> String {
        let log = self.folder.read("up.log");
        let endpoint =
            log.lines().find_map(|line| line.trim().strip_prefix(&format!("{provider} "))).unwrap();
        let flags =
            format!("--name {provider} --provider {provider} --type {types} --endpoint {endpoint}");
        self.shell(&format!("byoo telemetry create {flags} --secret-file {secret_file}"))
            .exits(0)
            .field("ID")
    }

    /// Creates a function with these flags, and gives the flags that name it.
    pub fn create_function(&self, flags: &str) -> String {
        let created = self.shell(&format!("byoo function create {flags}")).exits(0);
        format!(
            "--function-id {} --version-id {}",
            created.field("Function ID"),
            created.field("Version ID")
        )
    }

    /// Sends SIGTERM, and says whether it then exited with success.
    pub fn stop(mut self) -> bool {
        let id = rustix::process::Pid::from_child(&self.process);
        rustix::process::kill_process(id, rustix::process::Signal::TERM).unwrap();
        self.process.wait().unwrap().success()
    }
}

impl Drop for Up<'_> {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
        if std::thread::panicking() {
            println!("{}", self.folder.read("up.log"));
        }
    }
}

impl Outcome {
    /// The value on the line `label: value`.
    #[track_caller]
    pub fn field(&self, label: &str) -> String {
        let value =
            self.stdout.lines().find_map(|line| line.trim().strip_prefix(label)?.strip_prefix(':'));
        value.unwrap_or_else(|| panic!("no `{label}` in:\n{}", self.stdout)).trim().into()
    }
}
