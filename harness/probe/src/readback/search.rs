//! Gets a run's items, as flat rows, from the search APIs of log and trace stores.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::flat::Row;
use super::query::{Session, parse_each};
use super::reading::MOST_BYTES;
use crate::items::{MARKER_KEY, NAME};

/// Loki's default limit on one query is 5,000 entries, and 4 MiB between its parts.
const LOKI_PAGE: usize = 1000;
/// More than a probe sends.
const MOST_TRACES: u32 = 200_000;

/// The hour before now and a little after, in Unix seconds.
fn window() -> (i64, i64) {
    let now = jiff::Timestamp::now().as_second();
    (now - 3600, now + 600)
}

pub async fn victoria_logs(api: &Session<'_>, marker: &str) -> Result<Vec<Row>, String> {
    let query = format!("_time:1h {MARKER_KEY}:={marker}");
    parse_each(&api.get(&[("query", query)]).await?)
}

/// OTLP's attributes are structured metadata, which a result lists among the stream's labels.
pub async fn loki(api: &Session<'_>, marker: &str) -> Result<Vec<Row>, String> {
    #[derive(Deserialize)]
    struct Reply {
        data: Streams,
    }
    #[derive(Deserialize)]
    struct Streams {
        result: Vec<Stream>,
    }
    #[derive(Deserialize)]
    struct Stream {
        stream: Row,
        values: Vec<(String, String)>,
    }

    let query = format!(r#"{{service_name="{NAME}"}} | {MARKER_KEY}="{marker}""#);
    let (start, end) = window();
    let (mut start, mut rows, mut bytes) = (start * 1_000_000_000, Vec::new(), 0);
    while bytes <= MOST_BYTES {
        let parameters = [
            ("query", query.clone()),
            ("start", start.to_string()),
            ("end", (end * 1_000_000_000).to_string()),
            ("limit", LOKI_PAGE.to_string()),
            ("direction", "forward".into()),
        ];
        let body = api.get(&parameters).await?;
        bytes += body.len();
        let mut page = Vec::new();
        for Stream { stream, values } in api.parse::<Reply>(&body)?.data.result {
            for (time, line) in values {
                let nanos: i64 = time.parse().map_err(|_| "an entry has no time")?;
                let mut row = stream.clone();
                row.extend([("timestamp".into(), time.into()), ("body".into(), line.into())]);
                page.push((nanos, row));
            }
        }
        // A full page can end among the entries of one instant, so the next starts with those.
        let next = page.iter().map(|entry| entry.0).max().filter(|_| page.len() >= LOKI_PAGE);
        rows.extend(page.into_iter().filter(|entry| Some(entry.0) != next).map(|entry| entry.1));
        match next {
            None => return Ok(rows),
            Some(next) if next > start => start = next,
            Some(_) => return Err("its pages do not advance".into()),
        }
    }
    Err(format!("it gave more than {} MiB", MOST_BYTES >> 20))
}

/// HEC's `fields` are indexed, which `::` searches, and are in a result only if asked for.
pub async fn splunk(api: &Session<'_>, marker: &str) -> Result<Vec<Row>, String> {
    #[derive(Deserialize)]
    struct Line {
        #[serde(default)]
        preview: bool,
        result: Option<Row>,
        #[serde(default)]
        messages: Vec<HashMap<String, Value>>,
    }

    let search = format!("search index=* {MARKER_KEY}::{marker} | eval timestamp=_time | fields *");
    let form = [
        ("search", &*search),
        ("output_mode", "json"),
        ("earliest_time", "-1h"),
        ("latest_time", "+10m"),
    ];
    let lines: Vec<Line> = parse_each(&api.post(&form).await?)?;
    let is_error = |message: &&HashMap<_, Value>| {
        // A search that could not reach one of the indexers only warns of that.
        let text = message.get("text").and_then(Value::as_str).unwrap_or_default();
        text.contains("incomplete")
            || message.get("type").is_some_and(|level| level == "FATAL" || level == "ERROR")
    };
    if let Some(error) = lines.iter().flat_map(|line| &line.messages).find(is_error) {
        return Err(format!("the search failed: {}", json!(error)));
    }
    Ok(lines.into_iter().filter(|line| !line.preview).filter_map(|line| line.result).collect())
}

pub async fn jaeger(api: &Session<'_>, marker: &str) -> Result<Vec<Row>, String> {
    #[derive(Deserialize)]
    struct Reply {
        #[serde(deserialize_with = "Option::deserialize")]
        data: Option<Vec<Trace>>,
        errors: Option<Vec<Value>>,
    }

    let (start, end) = window();
    let parameters = [
        ("service", NAME.into()),
        ("tags", json!({ MARKER_KEY: marker }).to_string()),
        ("start", (start * 1_000_000).to_string()),
        ("end", (end * 1_000_000).to_string()),
        ("limit", MOST_TRACES.to_string()),
    ];
    let Reply { data, errors } = api.parse(&api.get(&parameters).await?)?;
    if let Some(error) = errors.into_iter().flatten().next() {
        return Err(format!("the search failed: {error}"));
    }
    Ok(data.into_iter().flatten().flat_map(|trace| trace.spans).map(JaegerSpan::into_row).collect())
}

#[derive(Deserialize)]
struct Trace {
    spans: Vec<JaegerSpan>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JaegerSpan {
    #[serde(rename = "traceID")]
    trace_id: String,
    #[serde(rename = "spanID")]
    span_id: String,
    operation_name: String,
    start_time: u64,
    duration: u64,
    references: Option<Vec<Reference>>,
    tags: Option<Vec<Tag>>,
    logs: Option<Vec<Event>>,
}

#[derive(Deserialize)]
struct Reference {
    #[serde(rename = "traceID")]
    trace_id: String,
    #[serde(rename = "spanID")]
    span_id: String,
}

#[derive(Deserialize)]
struct Tag {
    key: String,
    value: Value,
}

#[derive(Deserialize)]
struct Event {
    fields: Vec<Tag>,
}

impl JaegerSpan {
    fn into_row(self) -> Row {
        let references = self.references.into_iter().flatten();
        // The probe's links lead to other traces.
        let (parents, links): (Vec<_>, Vec<_>) =
            references.partition(|other| other.trace_id == self.trace_id);
        let span_id = |id: &str| format!("{id:0>16}");
        let events = self.logs.into_iter().flatten().flat_map(|event| event.fields);
        let own = [
            ("name", self.operation_name.into()),
            ("trace_id", format!("{:0>32}", self.trace_id).into()),
            ("span_id", span_id(&self.span_id).into()),
            ("parent_span_id", parents.first().map(|parent| span_id(&parent.span_id)).into()),
            ("timestamp", self.start_time.into()),
            ("duration_us", self.duration.into()),
            ("event_names", events.filter(|tag| tag.key == "event").map(|tag| tag.value).collect()),
            ("linked_span_ids", links.iter().map(|link| span_id(&link.span_id)).collect()),
        ];
        let tags = self.tags.into_iter().flatten().map(|tag| (tag.key, tag.value));
        tags.chain(own.map(|(key, value): (&str, Value)| (key.into(), value))).collect()
    }
}
