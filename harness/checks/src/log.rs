//! The warnings and errors in a subject's log.

use std::collections::{BTreeSet, HashMap};

use byoo_contract::Signal;
use byoo_ledger::clip;
use byoo_record::report::document::first_of;
use serde_json::{Map, Value};

/// A report quotes this many complaints.
const MOST_QUOTED: usize = 6;
const READY: &str = "Everything is ready";

/// One thing that the subject complained of, however often.
#[derive(Debug)]
pub struct Complaint {
    /// Its message, then its error, without the time, place or other fields.
    pub text: String,
    /// Whether it is more than a warning. So is all that is not in a log's layout.
    pub is_error: bool,
    /// The signal that it names.
    pub signal: Option<Signal>,
    components: BTreeSet<String>,
    times: usize,
}

/// A line in one of the Collector's two layouts, or in the supervisor's.
struct Line {
    level: String,
    message: String,
    fields: Map<String, Value>,
}

impl Line {
    fn parse(line: &str) -> Option<Self> {
        if let Ok(fields) = serde_json::from_str::<Map<String, Value>>(line) {
            let text = |key| Some(fields.get(key)?.as_str()?.to_owned());
            return Some(Self { level: text("level")?, message: text("msg")?, fields });
        }
        let (time, rest) = line.split_once(char::is_whitespace)?;
        let (level, rest) = rest.trim_start().split_once(char::is_whitespace)?;
        let level = level.to_lowercase();
        let levels = ["debug", "info", "warn", "error", "dpanic", "panic", "fatal"];
        if !time.starts_with(|first: char| first.is_ascii_digit()) || !levels.contains(&&*level) {
            return None;
        }
        let mut parts: Vec<_> = rest.split('\t').collect();
        let fields = parts.last().and_then(|last| serde_json::from_str(last).ok());
        parts.truncate(parts.len() - usize::from(fields.is_some()));
        // The place in the source, if there is one, stands before the message.
        Some(Self { level, message: (*parts.last()?).into(), fields: fields.unwrap_or_default() })
    }

    fn field(&self, keys: &[&str]) -> Option<&str> {
        keys.iter().find_map(|key| self.fields.get(*key)?.as_str())
    }

    /// Retries are logged as information, and are often all that names the error.
    fn complaint(&self) -> Option<Complaint> {
        let error = self.field(&["error", "err", "reason"]);
        let is_routine =
            error.is_none() && (self.level == "info" || self.message.contains("deprecated"));
        if self.level == "debug" || is_routine {
            return None;
        }
        let component = self.field(&["otelcol.component.id", "exporter", "job"]);
        let message = self.message.trim().trim_end_matches('.');
        Some(Complaint {
            text: error.map_or(message.into(), |error| {
                format!("{message}: {}", error.trim().replace('\n', " "))
            }),
            is_error: !["info", "warn"].contains(&&*self.level),
            signal: self.field(&["otelcol.signal"]).and_then(|name| name.parse().ok()),
            components: component.into_iter().map(Into::into).collect(),
            times: 1,
        })
    }
}

/// Each complaint once, in the order in which they first came. A warning at a start that went
/// well explains no finding, and is left out.
pub fn complaints(log: &str) -> Vec<Complaint> {
    let (mut all, mut positions) = (Vec::<Complaint>::new(), HashMap::<_, usize>::new());
    let mut is_starting = log.contains(READY);
    // The `debug` exporter prints whole items, over many lines.
    let mut is_in_dump = false;
    let mut lines = log.lines().peekable();
    let is_frame = |line: &&str| line.starts_with('\t') && line.contains(".go:");
    while let Some(text) = lines.next() {
        // A Go stack has two lines for each frame: the function, then its file.
        if lines.next_if(is_frame).is_some() || text.trim().is_empty() {
            continue;
        }
        is_starting &= !text.contains(READY);
        let complaint = match Line::parse(text) {
            Some(line) => {
                is_in_dump = line.level == "info" && line.message.starts_with("Resource");
                line.complaint().filter(|complaint| complaint.is_error || !is_starting)
            }
            None if is_in_dump
                && !["panic", "fatal", "Error"].iter().any(|word| text.starts_with(word)) =>
            {
                None
            }
            None => Some(unstructured(text)),
        };
        let Some(complaint) = complaint else { continue };
        let key = (complaint.text.clone(), complaint.signal);
        if let Some(&position) = positions.get(&key) {
            all[position].times += 1;
            all[position].components.extend(complaint.components);
        } else {
            positions.insert(key, all.len());
            all.push(complaint);
        }
    }
    all
}

fn unstructured(text: &str) -> Complaint {
    Complaint {
        text: text.trim().into(),
        is_error: true,
        signal: None,
        components: BTreeSet::new(),
        times: 1,
    }
}

/// The lines for a report: the last errors, and as many of the first warnings as fit before them.
pub fn quoted(complaints: &[Complaint]) -> Vec<String> {
    let (errors, warnings): (Vec<_>, Vec<_>) = complaints.iter().partition(|one| one.is_error);
    let errors = &errors[errors.len().saturating_sub(MOST_QUOTED)..];
    let warnings = warnings.iter().take(MOST_QUOTED - errors.len());
    let quote = |Complaint { text, components, times, .. }: &Complaint| {
        let times = (*times > 1).then(|| format!("{times} times"));
        let components = (!components.is_empty()).then(|| first_of(components, 1));
        match [components, times].into_iter().flatten().collect::<Vec<_>>().join(", ") {
            notes if notes.is_empty() => clip(text),
            notes => format!("{} ({notes})", clip(text)),
        }
    };
    warnings.chain(errors).copied().map(quote).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_complaints_are_quoted_once_each_and_message_first() {
        let dropped = "2027-01-04T16:31:37.399Z\terror\tinternal/queue_sender.go:57\tExporting failed. \
            Dropping data.\t{\"otelcol.component.id\": \"otlp\", \"error\": \"no route\"}\n\
            main.send\n\tqueue/send.go:57\n";
        let log = [
            "2027-01-04T16:31:34.322Z\twarn\tbuilders.go:40\tan alias is deprecated\t{}\n",
            "2027-01-04T16:31:34.324Z\tinfo\tservice.go:256\tEverything is ready.\t{}\n",
            dropped,
            "{\"level\":\"info\",\"msg\":\"Will retry.\",\"error\":\"503\"}\n",
            dropped,
            "2027-01-04T16:31:38Z  INFO Restarting the collector delay=100ms\n",
            "panic: nil map\n",
        ];
        assert_eq!(
            quoted(&complaints(&log.concat())),
            [
                "Will retry: 503",
                "Exporting failed. Dropping data: no route (otlp, 2 times)",
                "panic: nil map"
            ]
        );
    }
}
