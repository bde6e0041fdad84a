//! Reads items back with the user's own command, which prints ids, JSON lines or OTLP/JSON.

use std::process::Stdio;

use byoo_contract::Signal;
use byoo_ledger::translation::Expected;
use byoo_mocks::vendors::Record;
use byoo_mocks::workloads::{ID_KEY, SERIES_KEY, Traffic};
use byoo_wire::otlp;
use rustix::process::{self, Pid, kill_process_group};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;

use super::flat::{self, Row};
use super::reading::{MOST_BYTES, Reading};
use crate::items::TestItems;
use crate::protocol::Protocol;

/// Ends all that a command started, however the reading ends.
struct Group(Option<Pid>);

impl Drop for Group {
    fn drop(&mut self) {
        if let Some(group) = self.0 {
            kill_process_group(group, process::Signal::KILL).ok();
        }
    }
}

/// The key that marks a document as OTLP/JSON.
#[derive(Deserialize)]
struct Envelope {
    #[serde(rename = "resourceLogs", alias = "resourceMetrics", alias = "resourceSpans")]
    #[serde(alias = "resource_logs", alias = "resource_metrics", alias = "resource_spans")]
    resources: Option<IgnoredAny>,
}

/// Runs `line`, and reads what it prints of the items that were sent in `protocol`.
pub async fn read(line: &str, sent: &TestItems, protocol: Protocol) -> Result<Reading, String> {
    let output =
        run(line, sent).await.map_err(|error| format!("it could not be run: {error}"))??;
    let output = output.trim_start_matches('\u{feff}').trim_start();
    let is_json = output.trim_start_matches('[').trim_start().starts_with('{');
    let mut reading = if is_json {
        documents(output, sent, protocol)?
    } else {
        Reading::of_ids(ids(output, sent)?)
    };
    if sent.signal() == Signal::Metrics && reading.not_compared.is_some() {
        // A store may keep one point as many series, so a repeat is no duplicate.
        reading.found.sort_by_key(|(id, difference)| (*id, difference.is_none()));
        reading.found.dedup_by_key(|(id, _)| *id);
    }
    Ok(reading)
}

fn documents(output: &str, sent: &TestItems, protocol: Protocol) -> Result<Reading, String> {
    let not_json = |error: serde_json::Error| format!("its output is not JSON objects: {error}");
    let documents: Result<Vec<&RawValue>, _> = if output.starts_with('[') {
        serde_json::from_str(output)
    } else {
        serde_json::Deserializer::from_str(output).into_iter().collect()
    };
    let (mut records, mut rows) = (Vec::new(), Vec::new());
    for json in documents.map_err(not_json)?.into_iter().map(RawValue::get) {
        if serde_json::from_str::<Envelope>(json).map_err(not_json)?.resources.is_some() {
            let not_otlp =
                |error: &dyn std::fmt::Display| format!("its output is not OTLP/JSON: {error}");
            let request = otlp::json::request_to_protobuf(sent.signal(), json.as_bytes());
            let items =
                otlp::decode_items(sent.signal(), &request.map_err(|error| not_otlp(&error))?);
            let all = items.map_err(|error| not_otlp(&error))?.into_iter().map(Record::Otlp);
            records.extend(all.filter_map(|record| Some((identify(&record, sent)?, record))));
        } else {
            rows.push(serde_json::from_str::<Row>(json).map_err(not_json)?);
        }
    }
    let is_understood = |row: &Row| row.is_empty() || flat::has_id(row);
    if records.is_empty() && !rows.is_empty() && !rows.iter().any(is_understood) {
        return Err(format!(
            "its output is JSON, but neither OTLP nor rows with {ID_KEY} or {SERIES_KEY}"
        ));
    }
    if sent.signal() == Signal::Metrics
        && rows.iter().any(flat::has_id)
        && !rows.iter().any(flat::has_time)
    {
        return Err("its rows have no `timestamp`, which a point needs to be known by".into());
    }
    let mut reading = flat::compare_as_sent(rows, sent, protocol, false);
    for (id, record) in records {
        let differences =
            protocol.is_otlp().then(|| Expected::Otlp(sent.item(id)).differences(&record));
        if differences.is_none() {
            reading.not_compared = Some("the items as they were sent".into());
        }
        reading.found.push((id, differences.into_iter().flatten().next()));
    }
    Ok(reading)
}

async fn run(line: &str, sent: &TestItems) -> std::io::Result<Result<String, String>> {
    let (marker, signal) = (sent.marker(), sent.signal().lowercase());
    let mut command = Command::new("sh");
    command.args(["-c", line, "sh", marker, signal]);
    command.envs([("BYOO_PROBE_MARKER", marker), ("BYOO_PROBE_SIGNAL", signal)]);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.process_group(0).kill_on_drop(true).spawn()?;
    let _group = Group(child.id().and_then(|id| Pid::from_raw(id as i32)));
    let (output, errors) =
        tokio::try_join!(drain(child.stdout.take()), drain(child.stderr.take()))?;
    let status = child.wait().await?;
    // A command that ends in grep says this when nothing is stored yet.
    let found_nothing = status.code() == Some(1) && output.is_empty() && errors.is_empty();
    Ok(if status.success() || found_nothing {
        Ok(output)
    } else {
        Err(format!("{status}: {}", errors.trim()))
    })
}

async fn drain(pipe: Option<impl AsyncRead + Unpin>) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    if let Some(pipe) = pipe {
        pipe.take(MOST_BYTES as u64 + 1).read_to_end(&mut bytes).await?;
    }
    if bytes.len() > MOST_BYTES {
        return Err(std::io::Error::other(format!(
            "it printed more than {} MiB",
            MOST_BYTES >> 20
        )));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Reads a list of ids: a `byoo_id`, or for a point `byoo_series@SECONDS`.
fn ids(output: &str, sent: &TestItems) -> Result<Vec<u32>, String> {
    let is_separator = |letter: char| letter.is_whitespace() || "\",[]".contains(letter);
    let mut items = Vec::new();
    for word in output.split(is_separator).filter(|word| !word.is_empty()) {
        let id = match word.split_once('@') {
            Some((series, time)) => (series.parse().ok().zip(time.parse::<f64>().ok()))
                .map(|(series, time)| sent.point_at(series, time as u64)),
            None => word.parse().ok().map(|id| sent.record_id(id)),
        };
        let id = id.ok_or_else(|| format!("its output has neither ids nor JSON: `{word}`"))?;
        items.extend(id);
    }
    Ok(items)
}

fn identify(record: &Record, sent: &TestItems) -> Option<u32> {
    match record.attribute(SERIES_KEY) {
        Some(series) => sent.point_at(series.parse().ok()?, record.unix_seconds()),
        None => sent.record_id(record.attribute(ID_KEY)?.parse().ok()?),
    }
}
