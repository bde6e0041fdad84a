//! What a case adds to a pod besides its sidecar: the files of a user's config, and their program.

use std::io::{self, Write};
use std::net::Ipv4Addr;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use byoo_contract::launch::Environment;
use tokio::net::TcpListener;

use super::Pod;
use crate::command::bare_command;
use crate::error::PodError;
use crate::namespaces::Sandbox;
use crate::process::Process;

impl Pod {
    /// Puts a file in the folder that `ESS_SECRETS_PATH` names.
    pub fn add_secret_file(&self, name: &str, content: &str) -> io::Result<()> {
        // A container's user is not ours. The pod's folder is within a private one.
        let mode = if self.spec.subject.is_image() { 0o644 } else { 0o600 };
        let mut options = std::fs::File::options();
        let path = self.flags.secrets_folder.join(name);
        options.write(true).create_new(true).mode(mode).open(path)?.write_all(content.as_bytes())
    }

    /// The ports on which its collector takes OTLP.
    pub fn otlp_ports(&self) -> impl Iterator<Item = u16> {
        let listeners = self.listeners();
        listeners.grpc.into_iter().chain(listeners.http)
    }

    /// Listens on one of the pod's ports, in its collector's place.
    pub fn listen(&self, port: u16) -> Result<TcpListener, PodError> {
        let bind = || std::net::TcpListener::bind((Ipv4Addr::UNSPECIFIED, port));
        let socket = self.sandbox_for_program()?.inside(bind)?;
        socket.set_nonblocking(true)?;
        Ok(TcpListener::from_std(socket)?)
    }

    /// Starts a program and its arguments in `folder`, with only these `variables`, `PATH` and `HOME`.
    pub fn run_workload(
        &self,
        words: &[String],
        variables: &Environment,
        folder: &Path,
    ) -> Result<Process, PodError> {
        let (program, arguments) =
            words.split_first().ok_or(io::Error::other("the command is empty"))?;
        let mut command = bare_command(program.as_ref());
        command.args(arguments).envs(variables).current_dir(folder);
        command.envs(std::env::var_os("HOME").map(|home| ("HOME", home)));
        let started = self.sandbox_for_program()?.inside(|| Process::spawn(command));
        Ok(started
            .map_err(|error| io::Error::other(format!("`{program}` cannot be started: {error}")))?)
    }

    fn sandbox_for_program(&self) -> Result<&Sandbox, PodError> {
        self.network.sandbox().ok_or_else(|| PodError::NotIsolated("the workload's program".into()))
    }
}
