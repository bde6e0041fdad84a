//! Where a command's results and progress go.

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use byoo_record::report::terminal::inert;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

use super::exit::Failure;

/// The form of a command's standard output.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For people
    #[default]
    Text,
    /// For programs
    Json,
}

impl Format {
    /// Prints `record`, or its `text`.
    pub fn print(self, record: &impl Serialize, text: impl Display) -> Result<(), Failure> {
        match self {
            Self::Text => print(text),
            Self::Json => print(json(record)?),
        }
    }
}

/// `value` as a JSON file.
pub fn json(value: &impl Serialize) -> Result<String, Failure> {
    Ok(serde_json::to_string_pretty(value).map_err(Failure::could_not_run)? + "\n")
}

/// Prints to standard output, in colour only on a terminal. A reader that has gone is no error.
pub fn print(text: impl Display) -> Result<(), Failure> {
    match anstream::stdout().write_all(text.to_string().as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// Parses the path of a file to write, so that a wrong one is refused before a long run.
pub fn writable(text: &str) -> std::io::Result<PathBuf> {
    let path = std::path::absolute(text)?;
    if path.is_dir() {
        return Err(ErrorKind::IsADirectory.into());
    } else if path.exists() {
        rustix::fs::access(&path, rustix::fs::Access::WRITE_OK)?;
    } else if let Some(folder) = path.ancestors().find(|folder| folder.exists()) {
        tempfile::tempfile_in(folder)?;
    }
    Ok(text.into())
}

/// Writes a file that the user asked for, making its folder.
pub fn write_file(path: &Path, content: impl AsRef<[u8]>) -> Result<(), Failure> {
    let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
    let written = folder.and_then(|()| std::fs::write(path, content));
    written.map_err(|error| {
        Failure::could_not_run(format!("cannot write {}: {error}", path.display()))
    })
}

/// A bar on standard error, drawn only on a terminal.
pub fn progress(steps: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{elapsed:>4} {bar:30} {pos}/{len} {wide_msg}");
    let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar =
        ProgressBar::new(steps as u64).with_style(style).with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(std::time::Duration::from_millis(250));
    bar
}

/// A word as a shell reads it.
pub fn quoted(word: impl Display) -> String {
    shlex::try_quote(&word.to_string()).unwrap_or_default().into_owned()
}

/// Prints one line of news. The system runs on even if nothing reads it.
pub fn announce(subject: impl Display, news: impl Display) {
    let line = inert(&format!("{:.0} {subject}: {news}", jiff::Timestamp::now()));
    print(line + "\n").ok();
}
