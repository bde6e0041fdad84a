//! `${env:X}`, `${env:X:-default}`, `${X}`, `${file:path}` and `$$`, with the Collector's rules.
//!
//! What a reference yields is expanded in turn, as it is there. The renderer's escaping is
//! tested against these rules, so they must not be any safer than the real ones.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::{ConfigError, Node};

/// Limit: a config, an included file or an expanded value. Past it: exit code 2.
pub const MAX_BYTES: usize = 4 << 20;
const MAX_EXPANSIONS: usize = 1000;

/// Looks an environment variable up.
pub type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Reads a text file of at most [`MAX_BYTES`].
pub fn read_file(path: impl AsRef<Path>) -> Result<String, ConfigError> {
    let path = path.as_ref();
    let read = || {
        let text = io::read_to_string(File::open(path)?.take(MAX_BYTES as u64 + 1))?;
        if text.len() > MAX_BYTES {
            return Err(io::Error::other("it is larger than 4 MiB"));
        }
        Ok(text)
    };
    read().map_err(|error| ConfigError::new(format!("cannot read {}: {error}", path.display())))
}

/// Replaces every reference in the values of `node`.
pub fn expand(node: &mut Node, environment: Environment<'_>) -> Result<(), ConfigError> {
    match node {
        Node::Text(text) => *node = expand_text(std::mem::take(text), environment)?,
        Node::List(list) => {
            for (index, element) in list.iter_mut().enumerate() {
                expand(element, environment).map_err(|error| error.within(index))?;
            }
        }
        Node::Map(map) => {
            for (key, value) in map {
                expand(value, environment).map_err(|error| error.within(key))?;
            }
        }
        _ => {}
    }
    Ok(())
}

fn expand_text(mut text: String, environment: Environment<'_>) -> Result<Node, ConfigError> {
    let mut alone = false;
    for _ in 0..MAX_EXPANSIONS {
        let Some(reference) = first_reference(&text) else {
            let text = text.replace("$$", "$");
            return Ok(if alone { Node::Expanded(text) } else { Node::Text(text) });
        };
        alone |= reference == text;
        let value = retrieve(&reference[2..reference.len() - 1], environment)?;
        if text.len() + text.matches(reference).count() * value.len() > MAX_BYTES {
            return Err(ConfigError::new("the value is larger than 4 MiB once expanded"));
        }
        text = text.replace(reference, &value);
    }
    Err(ConfigError::new("too many recursive expansions"))
}

/// The first `${…}` that holds no other and that no `$` escapes.
fn first_reference(text: &str) -> Option<&str> {
    text.split_inclusive('}').filter(|part| part.ends_with('}')).find_map(|part| {
        let (before, reference) = part.split_at(part.rfind("${")?);
        let dollars = before.len() - before.trim_end_matches('$').len();
        dollars.is_multiple_of(2).then_some(reference)
    })
}

fn retrieve(uri: &str, environment: Environment<'_>) -> Result<String, ConfigError> {
    match uri.split_once(':').unwrap_or(("env", uri)) {
        _ if uri.contains('$') => Err(ConfigError::new("a `${…}` reference cannot contain `$`")),
        ("file", path) => read_file(path),
        ("env", variable) => {
            let (name, default) = variable.split_once(":-").unwrap_or((variable, ""));
            let word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
            if !word || name.starts_with(|first: char| first.is_ascii_digit()) || name.is_empty() {
                return Err(ConfigError::new("a `${…}` reference has an invalid variable name"));
            }
            Ok(environment(name).unwrap_or_else(|| default.to_owned()))
        }
        _ => Err(ConfigError::new("only `${env:…}` and `${file:…}` references are implemented")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expanded(text: &str) -> Result<Node, ConfigError> {
        let variables =
            [("A", "x"), ("EMPTY", ""), ("N", "0123"), ("IN", "${A}"), ("LOOP", "${LOOP}")];
        let environment = |name: &str| {
            variables.iter().find(|variable| variable.0 == name).map(|variable| variable.1.into())
        };
        expand_text(text.into(), &environment)
    }

    #[test]
    fn references_follow_the_collectors_rules() {
        for (given, expected) in [
            ("${env:A}:${A}", "x:x"),
            ("${env:UNSET:-d}/${env:EMPTY:-d}/${UNSET}", "d//"),
            ("$A $$1 $${A} $$${env:A}", "$A $1 ${A} $x"),
            ("{${IN}}", "{x}"),
            ("${env:UNSET:-${A}}", "x"),
        ] {
            assert_eq!(expanded(given).unwrap().read::<String>().unwrap(), expected);
        }
    }

    #[test]
    fn a_lone_reference_is_verbatim_as_a_string_and_yaml_as_anything_else() {
        let node = expanded("${env:N}").unwrap();
        assert_eq!(node.read::<String>().unwrap(), "0123");
        assert_eq!(node.read::<u16>().unwrap(), 0o123);
    }

    #[test]
    fn bad_references_are_refused() {
        for text in ["${LOOP}", "${env:1x}", "${http://a.test}", "${file:/nonexistent}", "${}"] {
            assert!(expanded(text).is_err(), "{text}");
        }
    }
}
