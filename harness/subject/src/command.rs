//! Commands that start with a cleared environment.

use std::path::Path;

use tokio::process::Command;

/// Tells the current executable to act as `byoo`, even if it is a test.
pub const ROLE_VARIABLE: &str = "BYOO_AS_COMMAND";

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
