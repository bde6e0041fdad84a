//! Mistakes in a user's input.

use std::fmt;

use byoo_contract::typo::{nearest, resembles};

use crate::source::{Excerpt, Source, Span};

/// One mistake: what it is, where, and what may have been meant.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct Diagnostic {
    message: String,
    excerpt: Option<Box<Excerpt>>,
    help: Option<String>,
}

impl Diagnostic {
    /// A mistake with no place yet.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), excerpt: None, help: None }
    }

    /// A word that is not among the `choices`. `what` says what it should have named.
    pub fn unknown(what: &str, given: &str, choices: &[impl AsRef<str>]) -> Self {
        let listed = choices.iter().map(AsRef::as_ref).collect::<Vec<_>>();
        let help = match nearest(given, listed.iter().copied()) {
            Some(near) if resembles(given, near) => format!("did you mean `{near}`?"),
            Some(near) => format!("the nearest is `{near}`, of {}", listed.join(", ")),
            None => "there are no choices here".to_owned(),
        };
        Self::new(format!("unknown {what} `{given}`")).with_help(help)
    }

    /// Places the mistake.
    #[must_use]
    pub fn at(self, source: &Source, span: Span) -> Self {
        Self { excerpt: Some(Box::new(source.excerpt(span))), ..self }
    }

    /// Says how to fix it.
    #[must_use]
    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// The place, message and help on one line.
    pub fn summary(&self) -> String {
        let place = self.excerpt.as_ref().map(|excerpt| excerpt.place());
        let parts = [place.as_ref(), Some(&self.message), self.help.as_ref()];
        parts.into_iter().flatten().cloned().collect::<Vec<_>>().join(": ")
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        if let Some(excerpt) = &self.excerpt {
            write!(f, "\n{excerpt}")?;
        }
        self.help.iter().try_for_each(|help| write!(f, "\n  help: {help}"))
    }
}

/// Every mistake that was found, in file order and without repeats.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct Diagnostics(Vec<Diagnostic>);

impl Diagnostics {
    /// The mistakes.
    pub fn iter(&self) -> impl Iterator<Item = &Diagnostic> {
        self.0.iter()
    }
}

impl From<Vec<Diagnostic>> for Diagnostics {
    fn from(mut all: Vec<Diagnostic>) -> Self {
        all.sort_by_cached_key(|mistake| {
            let place = mistake.excerpt.as_ref().map(|at| (at.file.clone(), at.line, at.column));
            (place, mistake.message.clone())
        });
        // Each case of a matrix reports the same mistake.
        all.dedup();
        Self(all)
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(only: Diagnostic) -> Self {
        Self(vec![only])
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let each: Vec<_> = self.0.iter().map(Diagnostic::to_string).collect();
        f.write_str(&each.join("\n\nerror: "))
    }
}
