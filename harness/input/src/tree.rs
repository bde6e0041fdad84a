//! A YAML document in which every node knows its place.

use std::fmt;

use serde::Deserialize;
use serde::de::{self, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::{Location, MessageFormatter, Spanned, UserMessageFormatter};

use crate::diagnostic::Diagnostic;
use crate::source::{Source, Span};

/// A value and its place.
#[derive(Debug, Clone)]
pub struct Node {
    /// The value.
    pub content: Content,
    /// Where it stands.
    pub span: Span,
}

/// The parser's own default.
/// Limit: the nesting of a YAML file. Past it: exit code 2.
const DEEPEST: usize = 64;

/// A YAML value.
#[derive(Debug, Clone)]
pub enum Content {
    /// Null, a boolean, a number or a string.
    Scalar(serde_json::Value),
    /// A sequence.
    List(Vec<Node>),
    /// A mapping, as keys and values.
    Map(Vec<(Node, Node)>),
}

impl Node {
    /// Parses a file of one document.
    pub fn parse(source: &Source) -> Result<Self, Diagnostic> {
        let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
        // Empty documents are skipped, such as the one after a closing `---`.
        let documents = serde_saphyr::from_multiple_with_options(source.text(), options);
        let mut documents: Vec<Self> = documents.map_err(|error| {
            let span = error.location().map(|at| point_at(source.text(), at)).unwrap_or_default();
            Diagnostic::new(describe(&error)).at(source, span)
        })?;
        if let Some(second) = documents.get(1) {
            let mistake = Diagnostic::new("this is a second document").at(source, second.span);
            return Err(mistake.with_help("give each document a file of its own"));
        }
        let content = Content::Scalar(serde_json::Value::Null);
        Ok(documents.pop().unwrap_or(Self { content, span: Span::default() }))
    }

    /// A scalar as it was typed, so that `0123` keeps its zero.
    pub fn text<'a>(&'a self, source: &'a Source) -> Option<&'a str> {
        match &self.content {
            Content::Scalar(serde_json::Value::String(text)) => Some(text),
            Content::Scalar(serde_json::Value::Null) | Content::List(_) | Content::Map(_) => None,
            Content::Scalar(_) => source.text().get(self.span.start..self.span.end),
        }
    }

    /// The value under `key`, if this is a mapping.
    pub fn get(&self, key: &str, source: &Source) -> Option<&Self> {
        let Content::Map(entries) = &self.content else { return None };
        entries.iter().find(|entry| entry.0.text(source) == Some(key)).map(|entry| &entry.1)
    }

    /// Whether the value is null or left out.
    pub fn is_null(&self) -> bool {
        matches!(self.content, Content::Scalar(serde_json::Value::Null))
    }
}

/// The parser's own words are for programmers, and repeat the place.
fn describe(error: &serde_saphyr::Error) -> String {
    match error {
        serde_saphyr::Error::DuplicateMappingKey { key, .. } => {
            format!("the key `{}` is given twice", key.as_deref().unwrap_or_default())
        }
        serde_saphyr::Error::Budget { .. } => format!(
            "this is past the limits of a YAML file: {DEEPEST} levels of nesting, and a bounded \
             number of values and aliases"
        ),
        _ => format!("this is not valid YAML: {}", UserMessageFormatter.format_message(error)),
    }
}

/// The place of a syntax error, for which the parser gives a line and column but no offset.
fn point_at(text: &str, location: Location) -> Span {
    let [lines, columns] =
        [location.line(), location.column()].map(|number| number.saturating_sub(1) as usize);
    let line: usize = text.split_inclusive('\n').take(lines).map(str::len).sum();
    let start = line + text[line..].chars().take(columns).map(char::len_utf8).sum::<usize>();
    Span { start, end: start }
}

fn span_of(location: Location) -> Span {
    let start = location.span().byte_offset().unwrap_or_default() as usize;
    Span { start, end: start + location.span().byte_len().unwrap_or_default() as usize }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Spanned { value: content, defined, .. } = Spanned::deserialize(deserializer)?;
        let mut span = span_of(defined);
        // The parser gives a collection only its opening token.
        let last = match &content {
            Content::Scalar(_) => None,
            Content::List(elements) => elements.last(),
            Content::Map(entries) => entries.last().map(|entry| &entry.1),
        };
        span.end = last.map_or(span.end, |last| last.span.end.max(span.end));
        Ok(Self { content, span })
    }
}

impl<'de> Deserialize<'de> for Content {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ContentVisitor)
    }
}

struct ContentVisitor;

macro_rules! visit_scalars {
    ($($visit:ident($type:ty)),+) => {$(
        fn $visit<E: de::Error>(self, value: $type) -> Result<Content, E> {
            Ok(Content::Scalar(value.into()))
        }
    )+};
}

impl<'de> Visitor<'de> for ContentVisitor {
    type Value = Content;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a YAML value")
    }

    visit_scalars!(
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );

    fn visit_unit<E: de::Error>(self) -> Result<Content, E> {
        Ok(Content::Scalar(serde_json::Value::Null))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Content, A::Error> {
        std::iter::from_fn(|| list.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Content::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Content, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose())
            .collect::<Result<_, _>>()
            .map(Content::Map)
    }
}
