//! The `${…}` references in a config's strings.

/// What stands between `${` and `}`.
#[derive(Debug, PartialEq)]
pub enum Reference<'a> {
    Variable {
        name: &'a str,
        default: Option<&'a str>,
    },
    File(&'a str),
    /// A value from some other provider, such as a secret store.
    Provided,
    /// Text that the Collector does not take for a reference, such as `${1}`.
    Other,
}

impl<'a> Reference<'a> {
    fn parse(inner: &'a str) -> Self {
        let variable = inner.strip_prefix("env:").unwrap_or(inner);
        let (name, default) = match variable.split_once(":-") {
            Some((name, default)) => (name, Some(default)),
            None => (variable, None),
        };
        if is_name(name) {
            Self::Variable { name, default }
        } else if let Some(path) = inner.strip_prefix("file:") {
            Self::File(path)
        } else if inner.contains(':') {
            Self::Provided
        } else {
            Self::Other
        }
    }
}

fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}

/// A reference, with the text around it.
pub struct Found<'a> {
    pub before: &'a str,
    pub reference: Reference<'a>,
    pub after: &'a str,
}

impl Found<'_> {
    pub fn is_whole_value(&self) -> bool {
        self.before.is_empty() && self.after.is_empty()
    }
}

/// `text` with each outermost reference replaced, unless `with` gives nothing for it.
pub fn replace(text: &str, mut with: impl FnMut(Found) -> Option<String>) -> String {
    let (mut replaced, mut done) = (String::new(), 0);
    while let Some(start) = text[done..].find('$').map(|offset| done + offset) {
        let rest = &text[start..];
        let end = match rest.strip_prefix("${").map(closing_brace) {
            Some(Some(length)) => start + length + 3,
            Some(None) => break,
            None => start + if rest.starts_with("$$") { 2 } else { 1 },
        };
        let written = &text[start..end];
        let value = written.strip_prefix("${").and_then(|inner| {
            let reference = Reference::parse(&inner[..inner.len() - 1]);
            with(Found { before: &text[..start], reference, after: &text[end..] })
        });
        replaced.extend([&text[done..start], value.as_deref().unwrap_or(written)]);
        done = end;
    }
    replaced + &text[done..]
}

fn closing_brace(text: &str) -> Option<usize> {
    let mut depth = 1;
    text.bytes().position(|byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        depth == 0
    })
}

/// The name in a `$NAME` without braces, which the Collector no longer expands.
pub fn bare_variable(text: &str) -> Option<&str> {
    let word = text.split_whitespace().next_back()?;
    word.strip_prefix('$').filter(|name| is_name(name) && !name.contains(char::is_lowercase))
}
