//! A stored record as fields that are the same from run to run.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use byoo_mocks::vendors::Record;
use byoo_wire::otlp::Item;
use regex::{Captures, Regex};
use serde_json::Value;

use crate::translation::leaves;

/// Each value as JSON text, by its path.
pub type Fields = BTreeMap<String, String>;

const SECOND: u64 = 1_000_000_000;
/// A number further than this from an item's time is taken for data.
const DAY: u64 = 86_400 * SECOND;

/// They name the sender, or give its running counts and rates, and say nothing of the item.
const ABOUT_THE_SENDER: [&str; 5] = [
    "ai.internal.sdkVersion",
    "envelope.seq",
    "fields.sender",
    "_sampling_priority_rate_v1",
    "_dd.agent_psr",
];

/// A UUID, a pod's address, or a time as RFC 3339 or in any unit since the epoch.
static RUN_SPECIFIC: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let uuid = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}";
    let date = r"\d{4}-\d\d-\d\dT[\d:.]{8,18}Z";
    let epoch = r"\b[12]\d{9}(?:\d{9}|\d{6}|\d{3}|\.\d{1,9})?\b";
    Regex::new(&format!(r"(?-u)(?<name>{uuid}|\b127(?:\.\d+){{3}})|{date}|{epoch}")).ok()
});

/// The fields of `stored`, which is a record of the item `sent`, in a run that `began` then.
/// Times are relative to those sent, and the ids and addresses that the run made up are masked.
pub fn of(stored: &Record, sent: Item, began: u64) -> Fields {
    let time = sent.time_unix_nano();
    let sent = Record::Otlp(sent).to_json().to_string();
    let times =
        sent.split("UnixNano\":\"").skip(1).filter_map(|rest| rest.split('"').next()?.parse().ok());
    let clock = Clock {
        sent: [time].into_iter().chain(times).filter(|&time| time > 0).collect(),
        began,
        rounds: matches!(stored, Record::Native(_)),
    };
    let mask = |found: &Captures| match &found[0] {
        name if found.name("name").is_some() => {
            if sent.contains(name) { name } else { "{of the run}" }.into()
        }
        text => nanos(text).and_then(|time| clock.relative(time)).unwrap_or_else(|| text.into()),
    };
    let mut fields = leaves(stored);
    fields.retain(|path, _| !ABOUT_THE_SENDER.iter().any(|end| path.ends_with(end)));
    let field = |(path, values): (String, Vec<String>)| {
        let text = canonical(&path, values.join(" and "));
        let masked =
            RUN_SPECIFIC.as_ref().map(|pattern| pattern.replace_all(&text, mask).into_owned());
        (path.trim_start_matches("fields.").to_owned(), masked.unwrap_or(text))
    };
    fields.into_iter().map(field).collect()
}

/// Shows a string as itself, and puts a list of tags in order.
fn canonical(path: &str, json: String) -> String {
    if let Some(text) =
        json.strip_prefix(r#"{"stringValue":"#).and_then(|rest| rest.strip_suffix('}'))
    {
        return text.into();
    }
    match serde_json::from_str(&json) {
        Ok(Value::String(tags)) if path.ends_with("ddtags") => {
            let mut tags: Vec<_> = tags.split(',').collect();
            tags.sort_unstable();
            Value::from(tags.join(",")).to_string()
        }
        _ => json,
    }
}

fn nanos(text: &str) -> Option<u64> {
    if text.ends_with('Z') {
        return text.parse::<jiff::Timestamp>().ok()?.as_nanosecond().try_into().ok();
    }
    format!("{:0<19}", text.replace('.', "")).parse().ok()
}

struct Clock {
    /// The times in the item that was sent, with its main one first.
    sent: Vec<u64>,
    began: u64,
    /// Whether the format may hold times less precisely than OTLP.
    rounds: bool,
}

impl Clock {
    fn relative(&self, time: u64) -> Option<String> {
        // Seconds as a float are exact only to about a microsecond.
        let unit = [SECOND, 1_000_000].into_iter().find(|&unit| time.is_multiple_of(unit));
        let tolerance = if self.rounds { unit.unwrap_or(1_000) } else { 1 };
        let main = self.sent.first().copied().unwrap_or(0);
        match self.sent.iter().position(|sent| sent.abs_diff(time) < tolerance) {
            Some(0) => Some("{its time}".into()),
            Some(_) if self.rounds => Some("{another of its times}".into()),
            Some(index) => Some(format!("{{its time #{index}}}")),
            None if (self.began / SECOND * SECOND..self.began + DAY).contains(&time) => {
                Some("{during the run}".into())
            }
            None => (time.abs_diff(main) < DAY)
                .then(|| format!("{{its time {:+} ns}}", i128::from(time) - i128::from(main))),
        }
    }
}
