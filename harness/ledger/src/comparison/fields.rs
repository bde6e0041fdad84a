//! A stored record as fields that are the same from run to run.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::{SystemTime, UNIX_EPOCH};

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
    Regex::new(&format!(r"(?-u)(?<name>{uuid}|\b(?:127\.\d+\.\d+\.\d+|100\.(?:6[4-9]|[7-9]\d|1[0-2]\d)\.\d+\.2\b))|{date}|{epoch}")).ok()
});

/// The present, in nanoseconds.
pub fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as u64
}

/// The fields of `stored`, which is a record of the item `sent`, in a run that `began` then.
pub fn of(stored: &Record, sent: &Item, began: u64) -> Fields {
    Mask::new(sent, began, matches!(stored, Record::Native(_))).fields(stored)
}

/// The fields of a record that is of no item.
pub fn of_derived(stored: &Record) -> Fields {
    Mask { sent: None, began: now() - DAY / 2, rounds: true, known: OnceCell::new() }.fields(stored)
}

/// Makes times relative to those that were sent, and hides the ids and addresses that the run made up.
pub struct Mask<'a> {
    sent: Option<&'a Item>,
    began: u64,
    rounds: bool,
    /// The item as JSON, and its times. Most values need neither.
    known: OnceCell<(String, Clock)>,
}

impl<'a> Mask<'a> {
    /// For the records of `sent`, in a format that `rounds` times or does not.
    pub fn new(sent: &'a Item, began: u64, rounds: bool) -> Self {
        Self { sent: Some(sent), began, rounds, known: OnceCell::new() }
    }

    fn fields(&self, stored: &Record) -> Fields {
        let mut fields = leaves(stored);
        fields.retain(|path, _| !ABOUT_THE_SENDER.iter().any(|end| path.ends_with(end)));
        let field = |(path, values): (String, Vec<String>)| {
            (path.trim_start_matches("fields.").to_owned(), self.apply(&path, values.join(" and ")))
        };
        fields.into_iter().map(field).collect()
    }

    /// The value `json` of the field at `path`, as it is in every run.
    pub fn apply(&self, path: &str, json: String) -> String {
        let text = canonical(path, json);
        let mask = |found: &Captures| {
            let (sent, clock) = self.known.get_or_init(|| self.read_item());
            match &found[0] {
                name if found.name("name").is_some() => {
                    if sent.contains(name) { name } else { "{of the run}" }.into()
                }
                text => {
                    nanos(text).and_then(|time| clock.relative(time)).unwrap_or_else(|| text.into())
                }
            }
        };
        let masked =
            RUN_SPECIFIC.as_ref().map(|pattern| pattern.replace_all(&text, mask).into_owned());
        masked.unwrap_or(text)
    }

    fn read_item(&self) -> (String, Clock) {
        let json = self
            .sent
            .map(|item| Record::Otlp(item.clone()).to_json().to_string())
            .unwrap_or_default();
        let times = json
            .split("UnixNano\":\"")
            .skip(1)
            .filter_map(|rest| rest.split('"').next()?.parse().ok());
        let sent = self
            .sent
            .map(Item::time_unix_nano)
            .into_iter()
            .chain(times)
            .filter(|&time| time > 0)
            .collect();
        (json, Clock { sent, began: self.began, rounds: self.rounds })
    }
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
