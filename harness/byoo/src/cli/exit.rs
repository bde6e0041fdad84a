//! Exit codes, and the one place where an expected failure becomes a message.

use std::io::Write;
use std::process::ExitCode;

use byoo_input::{Diagnostic, Diagnostics};
use byoo_record::Verdict;
use byoo_record::report::terminal::badge;

const PASS: u8 = 0;
const FAIL: u8 = 1;
const BAD_INPUT: u8 = 2;
const INCONCLUSIVE: u8 = 3;

/// The exit code of a command that reached `verdict`.
pub fn exit_code(verdict: Verdict) -> ExitCode {
    ExitCode::from(match verdict {
        Verdict::Pass => PASS,
        Verdict::Fail => FAIL,
        Verdict::Inconclusive => INCONCLUSIVE,
    })
}

/// Why a command ended without a verdict.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// The user's flags or files are wrong.
    #[error(transparent)]
    BadInput(#[from] Diagnostics),
    /// Something outside the input stood in the way.
    #[error("{0}")]
    CouldNotRun(String),
}

impl From<Diagnostic> for Failure {
    fn from(mistake: Diagnostic) -> Self {
        Self::BadInput(mistake.into())
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Self::could_not_run(error)
    }
}

impl Failure {
    /// A mistake in the flags or files.
    pub fn bad_input(why: impl std::fmt::Display) -> Self {
        Diagnostic::new(why.to_string()).into()
    }

    /// Anything else.
    pub fn could_not_run(why: impl std::fmt::Display) -> Self {
        Self::CouldNotRun(why.to_string())
    }

    /// Prints the failure, and gives its exit code.
    pub fn report(self) -> ExitCode {
        writeln!(anstream::stderr(), "{} {self}", badge(Verdict::Fail, "error:")).ok();
        ExitCode::from(match self {
            Self::BadInput(_) => BAD_INPUT,
            Self::CouldNotRun(_) => INCONCLUSIVE,
        })
    }
}
