//! The file that `send: { file: … }` names.

use std::collections::BTreeMap;
use std::sync::Arc;

use byoo_contract::Signal;
use byoo_input::{Diagnostic, Source, Span};
use byoo_wire::otlp::{self, Item};
use serde_json::value::RawValue;

/// A user's own items.
#[derive(Debug, Default)]
pub struct Recording {
    /// The items, in the file's order.
    pub items: Vec<Item>,
    /// For each, the file's name and the line of its request, and its place in a request of several.
    pub lines: Vec<Arc<str>>,
}

/// Reads OTLP/JSON export requests, one after another, as the Collector's file exporter writes them.
pub fn recording(file: &Source) -> Result<Recording, Diagnostic> {
    const KEYS: [(&str, Signal); 3] = [
        ("resourceLogs", Signal::Logs),
        ("resourceMetrics", Signal::Metrics),
        ("resourceSpans", Signal::Traces),
    ];
    let mut requests = serde_json::Deserializer::from_str(file.text()).into_iter::<&RawValue>();
    let Recording { mut items, mut lines } = Recording::default();
    // An approval names the file, and must read the same from any folder.
    let name = file.name().rsplit('/').next().unwrap_or_default();
    let (mut line, mut counted) = (1, 0);
    loop {
        let start = file.text().len() - file.text()[requests.byte_offset()..].trim_start().len();
        let refusal = |why: &dyn std::fmt::Display| {
            let message = format!("this is not an OTLP/JSON export request: {why}");
            Diagnostic::new(message).at(file, Span { start, end: start + 1 })
        };
        let Some(request) = requests.next() else { break };
        let json = request.map_err(|error| refusal(&error))?.get();
        let keys: BTreeMap<String, &RawValue> =
            serde_json::from_str(json).map_err(|error| refusal(&error))?;
        let signals: Vec<_> = KEYS.iter().filter(|key| keys.contains_key(key.0)).collect();
        if signals.is_empty() {
            return Err(refusal(&"it has no resourceLogs, resourceMetrics or resourceSpans"));
        }
        for &(_, signal) in signals {
            let bytes = otlp::json::request_to_protobuf(signal, json.as_bytes())
                .map_err(|error| refusal(&error))?;
            items.extend(otlp::decode_items(signal, &bytes).map_err(|error| refusal(&error))?);
        }
        line += file.text()[std::mem::replace(&mut counted, start)..start].matches('\n').count();
        lines.extend(match items.len() - lines.len() {
            1 => vec![format!("{name}:{line}").into()],
            count => (1..=count).map(|place| format!("{name}:{line} #{place}").into()).collect(),
        });
    }
    if items.is_empty() {
        Err(Diagnostic::new(format!("{} holds no telemetry", file.name())))
    } else {
        Ok(Recording { items, lines })
    }
}
