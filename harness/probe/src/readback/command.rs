//! Reads items back with the user's own command, which prints ids or OTLP/JSON.

use std::process::Stdio;

use byoo_contract::Signal;
use byoo_mocks::vendors::Record;
use byoo_mocks::workloads::{ID_KEY, SERIES_KEY, Traffic};
use byoo_wire::otlp::{self, Item};
use rustix::process::{self, Pid, kill_process_group};
use serde_json::value::RawValue;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;

use crate::client::LONGEST_READBACK;
use crate::items::{Found, TestItems};

/// Ends all that a command started, however the reading ends.
struct Group(Option<Pid>);

impl Drop for Group {
    fn drop(&mut self) {
        if let Some(group) = self.0 {
            kill_process_group(group, process::Signal::KILL).ok();
        }
    }
}

/// Runs `line`. What it prints as OTLP/JSON is compared in full only if it was `sent_as_otlp`.
pub async fn read(line: &str, sent: &TestItems, sent_as_otlp: bool) -> Result<Found, String> {
    let output =
        run(line, sent).await.map_err(|error| format!("it could not be run: {error}"))??;
    let output = output.trim_start_matches('\u{feff}').trim_start();
    let is_json = output.starts_with('{');
    let mut items = if is_json { requests(output, sent, sent_as_otlp) } else { ids(output, sent) }?;
    if sent.signal() == Signal::Metrics && !(is_json && sent_as_otlp) {
        // A store may keep one point as many series, so a repeat is no duplicate.
        items.sort_by_key(|(id, _)| *id);
        items.dedup_by_key(|(id, _)| *id);
    }
    Ok(items)
}

fn requests(output: &str, sent: &TestItems, sent_as_otlp: bool) -> Result<Found, String> {
    let mut items = Vec::new();
    for document in serde_json::Deserializer::from_str(output).into_iter::<&RawValue>() {
        let not_otlp =
            |error: &dyn std::fmt::Display| format!("its output is not OTLP/JSON: {error}");
        let json = document.map_err(|error| not_otlp(&error))?.get().as_bytes();
        let request =
            otlp::json::request_to_protobuf(sent.signal(), json).map_err(|it| not_otlp(&it))?;
        for item in otlp::decode_items(sent.signal(), &request).map_err(|it| not_otlp(&it))? {
            if let Some(id) = identify(&item, sent) {
                items.push((id, if sent_as_otlp { item } else { sent.item(id) }));
            }
        }
    }
    Ok(items)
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
        pipe.take(LONGEST_READBACK as u64 + 1).read_to_end(&mut bytes).await?;
    }
    if bytes.len() > LONGEST_READBACK {
        return Err(std::io::Error::other(format!(
            "it printed more than {} MiB",
            LONGEST_READBACK >> 20
        )));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Reads a list of ids: a `byoo_id`, or for a point `byoo_series@SECONDS`.
fn ids(output: &str, sent: &TestItems) -> Result<Found, String> {
    let is_separator = |it: char| it.is_whitespace() || "\",[]".contains(it);
    let mut items = Vec::new();
    for word in output.split(is_separator).filter(|word| !word.is_empty()) {
        let id = match word.split_once('@') {
            Some((series, time)) => (series.parse().ok().zip(time.parse::<f64>().ok()))
                .map(|(series, time)| sent.point_at(series, time as u64)),
            None => word.parse().ok().map(|id| sent.record_id(id)),
        };
        let id = id.ok_or_else(|| format!("its output has neither ids nor OTLP/JSON: `{word}`"))?;
        items.extend(id.map(|id| (id, sent.item(id))));
    }
    Ok(items)
}

fn identify(item: &Item, sent: &TestItems) -> Option<u32> {
    let record = Record::Otlp(item.clone());
    match record.attribute(SERIES_KEY) {
        Some(series) => sent.point_at(series.parse().ok()?, record.unix_seconds()),
        None => sent.record_id(record.attribute(ID_KEY)?.parse().ok()?),
    }
}
