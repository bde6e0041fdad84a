//! A file's text, and places in it.

use std::ops::Range;
use std::sync::Arc;

use bytesize::ByteSize;
use serde::{Deserialize, Serialize};

/// The text of a file, with the name to show for it. Cloning is cheap.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Source {
    name: Arc<str>,
    text: Arc<str>,
}

/// A range of bytes in a [`Source`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    /// The first byte.
    pub start: usize,
    /// The byte after the last.
    pub end: usize,
}

/// One line of a file, with a part of it picked out.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Excerpt {
    /// The file's name.
    pub file: String,
    /// The line, from 1.
    pub line: usize,
    /// The first character of the part, from 1.
    pub column: usize,
    /// How many characters the part has.
    pub width: usize,
    /// The whole line.
    pub text: String,
}

/// Whether a name within a folder is that of a hidden file, as editors and other systems leave them.
pub fn is_hidden(name: &std::ffi::OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

impl Source {
    /// Limit: a scenario, a known or accept file, or a fixture. Past it: exit code 2.
    pub const YAML_LIMIT: ByteSize = ByteSize::mib(1);

    /// Wraps text, less any byte order mark, and with `\n` for every kind of line end.
    pub fn new(name: &str, text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}');
        let text = if text.contains('\r') {
            text.replace("\r\n", "\n").replace('\r', "\n").into()
        } else {
            text.into()
        };
        Self { name: name.into(), text }
    }

    /// The name to show.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The line on which `span` starts.
    pub fn excerpt(&self, span: Span) -> Excerpt {
        let start = self.text.floor_char_boundary(span.start);
        let line_start = self.text[..start].rfind('\n').map_or(0, |newline| newline + 1);
        let text = self.text[line_start..].lines().next().unwrap_or_default();
        let characters =
            |range: Range<usize>| text.get(range).map_or(0, |part| part.chars().count());
        let end = span.end.saturating_sub(line_start).min(text.len());
        Excerpt {
            file: self.name.to_string(),
            line: self.text[..start].matches('\n').count() + 1,
            column: characters(0..start - line_start) + 1,
            width: characters(start - line_start..end).max(1),
            text: text.to_owned(),
        }
    }
}

impl Excerpt {
    /// `file:line:column`, which editors and terminals can follow.
    pub fn place(&self) -> String {
        format!("{}:{}:{}", self.file, self.line, self.column)
    }
}

/// The place, the line, and carets under the part.
impl std::fmt::Display for Excerpt {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let gutter = " ".repeat(self.line.to_string().len());
        let carets = " ".repeat(self.column.saturating_sub(1)) + &"^".repeat(self.width);
        write!(
            f,
            "{gutter}--> {}\n{} | {}\n{gutter} | {carets}",
            self.place(),
            self.line,
            self.text
        )
    }
}
