//! Reads the YAML files that users write, and reports every mistake in one with its place.

mod diagnostic;
mod file;
mod reader;
mod source;
mod tree;

pub use byoo_contract::typo::nearest;
pub use diagnostic::{Diagnostic, Diagnostics};
pub use reader::{Located, read};
use serde::de::DeserializeOwned;
pub use source::{Excerpt, Source, Span, is_hidden};
pub use tree::{Content, Node};

/// Reads a whole file as a `T`.
pub fn parse<T: DeserializeOwned>(source: &Source) -> Result<T, Diagnostics> {
    parse_node(source, &Node::parse(source)?)
}

/// Reads one node of a file as a `T`.
pub fn parse_node<T: DeserializeOwned>(source: &Source, node: &Node) -> Result<T, Diagnostics> {
    match read(source, node) {
        (Some(value), mistakes) if mistakes.is_empty() => Ok(value),
        (_, mistakes) => Err(mistakes.into()),
    }
}

#[cfg(test)]
mod tests {
    use byoo_contract::Provider;
    use serde::Deserialize;

    use super::*;

    #[derive(Debug, PartialEq, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Entry {
        provider: Provider,
        #[serde(default)]
        count: u32,
        note: Option<String>,
    }

    fn entries(text: &str) -> Result<Vec<Entry>, Vec<String>> {
        parse(&Source::new("file.yaml", text))
            .map_err(|all| all.iter().map(Diagnostic::summary).collect())
    }

    #[test]
    fn every_mistake_is_reported_once_with_its_place() {
        let text = "- provider: SPLNK\n  cuont: 1\n- provder: DATADOG\n- count: many\n- count: 1\n";
        insta::assert_snapshot!(entries(text).unwrap_err().join("\n"));
    }

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        let clean = entries("- provider: SPLUNK\n  note: |\n    a\n    b\n");
        assert!(clean.is_ok());
        assert_eq!(
            entries("\u{feff}\r\n- provider: splunk\r\n\r\n  note: |\r\n    a\r\n    b\r\n"),
            clean
        );
    }

    #[test]
    fn a_mistake_has_the_same_place_with_any_line_ends() {
        let text = "- provider: SPLUNK\n\n- provider: SPLNK\n";
        assert!(entries(text).unwrap_err()[0].starts_with("file.yaml:3:"));
        for end in ["\r\n", "\r"] {
            assert_eq!(entries(&text.replace('\n', end)), entries(text), "{end:?}");
        }
    }

    #[test]
    fn a_syntax_error_points_at_its_line_and_column() {
        let mistakes = entries("- note: né\n- { note: é[1] }\n").unwrap_err();
        assert!(mistakes[0].starts_with("file.yaml:2:12"), "{mistakes:?}");
    }

    #[test]
    fn text_that_looks_like_a_number_stays_as_typed() {
        for text in ["0123", "1e3", "1.50", "true", "no"] {
            let entry = entries(&format!("- {{ provider: SPLUNK, note: {text} }}")).unwrap();
            assert_eq!(entry[0].note.as_deref(), Some(text));
        }
    }

    #[test]
    fn deep_nesting_is_refused() {
        let mistakes = entries(&"[".repeat(10_000)).unwrap_err();
        assert!(mistakes[0].contains("limit"), "{mistakes:?}");
    }

    #[test]
    fn no_mistake_is_in_a_library_s_words() {
        for (text, words) in [
            ("- { provider: SPLUNK, count: 1, count: 2 }", "the key `count` is given twice"),
            ("- { provider: SPLUNK, count: -1 }", "a whole number from 0 to 4294967295"),
        ] {
            let mistakes = entries(text).unwrap_err();
            assert!(mistakes[0].contains(words), "{mistakes:?}");
        }
    }
}
