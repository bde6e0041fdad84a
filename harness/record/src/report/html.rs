//! One self-contained page. It has no script, and the template escapes every value.

use askama::Template;

use super::chart;
use super::document::{Body, Document, inert_lines};

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    document: &'a Document,
}

/// The page.
pub fn page(document: &Document) -> String {
    inert_lines(&Page { document }.to_string())
}

/// The parts of `text`, each with whether it stood between backticks.
fn code_spans(text: &str) -> Vec<(bool, &str)> {
    if text.matches('`').count() % 2 == 1 || text.contains("``") {
        return vec![(false, text)];
    }
    [false, true].into_iter().cycle().zip(text.split('`')).collect()
}
