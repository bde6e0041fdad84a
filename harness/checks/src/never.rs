//! The `never` check.

use byoo_mocks::vendors::Record;
use byoo_record::{Finding, Outcome};
use byoo_scenario::check::Never;
use http::request::Parts;
use serde_json::Value;

/// The parts of a request, each with what a report calls it.
pub fn parts_of<'a>(head: &'a Parts, body: &'a [u8]) -> impl Iterator<Item = (&'a str, &'a [u8])> {
    let path = head.uri.path_and_query().map_or("", |path| path.as_str());
    let names = head.headers.keys().map(|name| ("header names", name.as_str().as_bytes()));
    let values = head.headers.iter().map(|(name, value)| (name.as_str(), value.as_bytes()));
    [(PATH, path.as_bytes()), (BODY, body)].into_iter().chain(names).chain(values)
}

/// What [`parts_of`] calls the path and query.
pub const PATH: &str = "the path";
/// What [`parts_of`] calls the body.
pub const BODY: &str = "the body";

/// A part of a request to `endpoint`, in words.
pub fn place(part: &str, endpoint: &str) -> String {
    let part = if part.contains(' ') { part.into() } else { format!("the header `{part}`") };
    format!("{part} of a request to `{endpoint}`")
}

/// What one check has seen. It never keeps the text, which is likely to be confidential.
#[derive(Debug, Default)]
pub struct NeverTally {
    requests: u64,
    /// How many requests matched as they were sent.
    raw_matches: u64,
    /// How many records matched once they were decoded.
    record_matches: u64,
    first: Option<String>,
}

impl NeverTally {
    pub fn add_request(&mut self, check: &Never, endpoint: &str, head: &Parts, body: &[u8]) {
        self.requests += 1;
        if let Some((part, _)) = parts_of(head, body).find(|(_, text)| check.matches.is_match(text))
        {
            self.raw_matches += 1;
            self.first.get_or_insert_with(|| place(part, endpoint));
        }
    }

    /// JSON escapes characters, and a pattern may be anchored, so each string is tried alone too.
    pub fn add_record(&mut self, check: &Never, endpoint: &str, record: &Record) {
        if has_match(check, &record.to_json()) {
            self.record_matches += 1;
            self.first.get_or_insert_with(|| place(BODY, endpoint));
        }
    }

    pub fn judge(&self, check: &Never) -> Vec<Finding> {
        match &self.first {
            None if self.requests == 0 => vec![Finding::matched_nothing("no request was made")],
            None => Vec::new(),
            Some(place) => {
                let message = format!("`{}` matches {place}", check.matches);
                let items = self.record_matches.max(self.raw_matches);
                vec![Finding::new(Outcome::ForbiddenText, message).of_items(items)]
            }
        }
    }
}

fn has_match(check: &Never, json: &Value) -> bool {
    match json {
        Value::String(text) => {
            // Datadog carries events and links as JSON within a string.
            let inner = || serde_json::from_str(text).is_ok_and(|inner| has_match(check, &inner));
            check.matches.is_match(text.as_bytes()) || text.starts_with(['{', '[']) && inner()
        }
        Value::Array(all) => all.iter().any(|value| has_match(check, value)),
        Value::Object(all) => all.values().any(|value| has_match(check, value)),
        Value::Number(number) => check.matches.is_match(number.to_string().as_bytes()),
        Value::Null | Value::Bool(_) => false,
    }
}
