//! A span's W3C `tracestate`, whose `ot` member holds the sampling marks.

use std::sync::LazyLock;

use regex::Regex;

use super::decision::Marks;
use super::threshold::{Randomness, Threshold};

/// The grammar of W3C Trace Context.
static MEMBER: LazyLock<Regex> = LazyLock::new(|| {
    let key = r"[a-z][a-z0-9_*/-]{0,255}|[a-z0-9][a-z0-9_*/-]{0,240}@[a-z][a-z0-9_*/-]{0,13}";
    Regex::new(&format!("^({key})=[ -~&&[^,=]]{{1,256}}$")).expect("the pattern is valid")
});
static OT_ENTRY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("^[a-z][a-z0-9]*:[A-Za-z0-9._-]*$").expect("the pattern is valid"));

#[derive(Default)]
pub struct TraceState<'a> {
    pub marks: Marks,
    /// The rest of the `ot` member.
    entries: Vec<&'a str>,
    /// Other vendors' members.
    members: Vec<&'a str>,
}

impl<'a> TraceState<'a> {
    /// Gives nothing if the text is malformed.
    pub fn parse(text: &'a str) -> Option<Self> {
        if text.len() > 1024 || text.split(',').count() > 32 {
            return None;
        }
        let mut state = Self::default();
        let members = text.split(',').map(|member| member.trim_matches([' ', '\t']));
        for member in members.filter(|member| !member.is_empty()) {
            MEMBER.is_match(member).then_some(())?;
            let Some(entries) = member.strip_prefix("ot=") else {
                state.members.push(member);
                continue;
            };
            for entry in entries.split(';') {
                match entry.split_once(':').filter(|_| OT_ENTRY.is_match(entry))? {
                    ("rv", text) => state.marks.randomness = Some(Randomness::parse(text)?),
                    ("th", text) => state.marks.threshold = Some(Threshold::parse(text)?),
                    _ => state.entries.push(entry),
                }
            }
        }
        Some(state)
    }

    /// The text, with `marks` in place of those that it had.
    pub fn text_with(&self, marks: Marks) -> String {
        let randomness = marks
            .randomness
            .or(self.marks.randomness)
            .map(|randomness| format!("rv:{}", randomness.text()));
        let threshold = marks
            .threshold
            .or(self.marks.threshold)
            .map(|threshold| format!("th:{}", threshold.text()));
        let marks = randomness.iter().chain(&threshold).map(String::as_str);
        let entries: Vec<_> = marks.chain(self.entries.iter().copied()).collect();
        self.members.iter().fold(format!("ot={}", entries.join(";")), |text, it| text + "," + it)
    }
}
