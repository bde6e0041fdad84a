//! `logchunk`: cuts a large log record into several that a reader can join again.

mod cutter;

use byoo_contract::Signal;
use byoo_wire::otlp::proto::LogRecord;
use prost::Message;
use serde::Deserialize;

use super::{Processor, Stage};
use crate::Batch;
use crate::config::{ConfigError, Node};
use crate::splice::{self, EachItem, Item, Packer};
use crate::telemetry::{Counter, Meter};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    #[serde(default)]
    max_payload_bytes: usize,
    #[serde(default)]
    dry_run: bool,
}

pub fn build(settings: &Node, signal: Signal, meter: &Meter) -> Result<Stage, ConfigError> {
    if signal != Signal::Logs {
        return Err(ConfigError::new("it takes only logs"));
    }
    let Settings { max_payload_bytes: limit, dry_run } = settings.read()?;
    let problem = "a chunk must have room for one character, which takes up to 4 bytes";
    ConfigError::unless(!matches!(limit, 1..4), "max_payload_bytes", problem)?;
    let meter = meter.with("mode", if dry_run { "dry_run" } else { "chunk" });
    let name = |what| format!("otelcol_processor_logchunk_{what}_total");
    Ok(Stage::Edit(Box::new(Chunker {
        limit: if limit == 0 { usize::MAX } else { limit },
        dry_run,
        oversize: meter.counter(&name("oversize_records"), "Records larger than the limit."),
        original_bytes: meter.counter(&name("original_bytes"), "The size of those records."),
        chunks: meter.counter(&name("chunks"), "Chunks made."),
        errors: meter
            .with("reason", "too_many_chunks")
            .counter(&name("errors"), "Records left whole."),
    })))
}

struct Chunker {
    limit: usize,
    dry_run: bool,
    oversize: Counter,
    original_bytes: Counter,
    chunks: Counter,
    errors: Counter,
}

impl Processor for Chunker {
    fn process(&self, batch: Batch) -> Batch {
        let each = |item: Item<'_>, out: &mut Packer<'_>| match self.chunks_of(item.field.bytes) {
            None => out.keep(item),
            Some(chunks) => {
                for chunk in chunks.iter().map(Message::encode_to_vec) {
                    out.put(item, chunk.len(), |out| out.extend_from_slice(&chunk));
                }
            }
        };
        splice::edit(&batch, 0, &mut EachItem(each))
    }
}

impl Chunker {
    fn chunks_of(&self, encoded: &[u8]) -> Option<Vec<LogRecord>> {
        // Even a number's text is less than three times its encoding, so most records need no look.
        if encoded.len() <= self.limit / 3 {
            return None;
        }
        let record = LogRecord::decode(encoded).ok()?;
        let size = Some(cutter::size(&record)).filter(|size| *size > self.limit)?;
        self.oversize.add(1);
        self.original_bytes.add(size);
        if self.dry_run {
            tracing::warn!(size, limit = self.limit, "A log record would have been chunked");
            return None;
        }
        let chunks = cutter::cut(record, self.limit, &hex::encode(rand::random::<[u8; 16]>()));
        match &chunks {
            Some(chunks) => self.chunks.add(chunks.len()),
            None => self.errors.add(1),
        }
        chunks
    }
}
