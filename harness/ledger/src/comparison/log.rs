//! What the endpoints of one run stored, kept in a temporary file in blocks of ids.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use byoo_contract::Signal;
use byoo_mocks::vendors::Record;
use byoo_mocks::workloads::Traffic;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::diff::ChangeKind;
use super::effects::Effects;
use super::fields::{self, Fields};

/// How many consecutive ids are read at once.
const BLOCK: u32 = 1024;
/// Records wait in memory up to this size, so a small run never opens a file.
const MOST_PENDING_BYTES: usize = 4 << 20;

/// An endpoint's name, and one signal that it stored.
pub(super) type Stream = (String, Signal);

/// One stored record.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Entry {
    pub id: u32,
    pub kind: String,
    pub fields: Fields,
}

/// A part of the file. It holds records of one block, and the place of that block's part before.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Extent {
    offset: u64,
    length: usize,
}

/// Every record that the endpoints of one run stored of the workload's items.
#[derive(Debug)]
pub struct ItemLog {
    began: u64,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    /// The last extent of each block.
    blocks: BTreeMap<Stream, Vec<Option<Extent>>>,
    pending: BTreeMap<(Stream, usize), Vec<Entry>>,
    pending_bytes: usize,
    file: Option<File>,
    file_length: u64,
    /// Why records are missing from the log, if any are.
    error: Option<String>,
}

impl Default for ItemLog {
    fn default() -> Self {
        Self { began: fields::now(), state: Mutex::default() }
    }
}

impl ItemLog {
    /// Notes that `endpoint` stored `record` for the item `id` of `traffic`.
    pub fn add(&self, endpoint: &str, traffic: &dyn Traffic, id: u32, record: &Record) {
        let fields = fields::of(record, &traffic.item(id), self.began);
        self.push(
            (endpoint.into(), record.signal()),
            Entry { id, kind: traffic.kind(id).into(), fields },
        );
    }

    /// Notes something about an endpoint that is in no record of an item.
    pub fn add_fact(&self, endpoint: &str, signal: Signal, field: &str, value: String) {
        let entry = Entry { id: 0, kind: "no item".into(), fields: [(field.into(), value)].into() };
        self.push((format!("{endpoint} ({field})"), signal), entry);
    }

    /// Notes the `effects` that no record of an item shows: on derived series, and on resources
    /// that are stored apart.
    pub fn add_unmarked(&self, effects: &Effects) {
        for ((endpoint, signal), run) in effects {
            for (cause, affected) in &run.causes {
                let field = cause.field.as_deref().unwrap_or_default();
                if cause.kind == ChangeKind::Derived
                    || *signal == Signal::Metrics && field.starts_with("resource")
                {
                    let example =
                        affected.examples().find_map(|(_, example)| example.after.as_deref());
                    let value = format!(
                        "{} in {} (checksum {:x})",
                        example.unwrap_or("nothing"),
                        affected.ids().len(),
                        affected.digest()
                    );
                    self.add_fact(endpoint, *signal, field, value);
                }
            }
        }
    }

    fn push(&self, stream: Stream, entry: Entry) {
        let block = (entry.id / BLOCK) as usize;
        let state = &mut *self.state.lock();
        let blocks = state.blocks.entry(stream.clone()).or_default();
        blocks.resize(blocks.len().max(block + 1), None);
        state.pending_bytes +=
            entry.fields.iter().map(|(path, value)| path.len() + value.len() + 64).sum::<usize>();
        state.pending.entry((stream, block)).or_default().push(entry);
        if state.pending_bytes > MOST_PENDING_BYTES
            && let Err(error) = state.flush()
        {
            state.error = Some(error.to_string());
        }
    }

    /// How many blocks each stream has.
    pub(super) fn lengths(&self) -> Vec<(Stream, usize)> {
        self.state
            .lock()
            .blocks
            .iter()
            .map(|(stream, blocks)| (stream.clone(), blocks.len()))
            .collect()
    }

    /// The records of one block, by id.
    pub(super) fn read(
        &self,
        stream: &Stream,
        block: usize,
    ) -> io::Result<BTreeMap<u32, Vec<Entry>>> {
        let state = self.state.lock();
        state.error.clone().map_or(Ok(()), |error| Err(io::Error::other(error)))?;
        let mut entries = state.pending.get(&(stream.clone(), block)).cloned().unwrap_or_default();
        let mut next = state.blocks.get(stream).and_then(|blocks| *blocks.get(block)?);
        while let Some((Extent { offset, length }, file)) = next.zip(state.file.as_ref()) {
            let mut bytes = vec![0; length];
            file.read_exact_at(&mut bytes, offset)?;
            let (earlier, more): (_, Vec<Entry>) = serde_json::from_slice(&bytes)?;
            entries.extend(more);
            next = earlier;
        }
        let mut by_id = BTreeMap::<_, Vec<_>>::new();
        for entry in entries {
            by_id.entry(entry.id).or_default().push(entry);
        }
        Ok(by_id)
    }

    #[cfg(test)]
    pub(super) fn bytes_in_memory_and_on_disk(&self) -> (usize, u64) {
        let state = self.state.lock();
        (state.pending_bytes, state.file_length)
    }
}

impl State {
    fn flush(&mut self) -> io::Result<()> {
        let pending = std::mem::take(&mut self.pending);
        self.pending_bytes = 0;
        // The file has no name, so nothing of it outlives the process.
        let file = self.file.take().map_or_else(tempfile::tempfile, Ok)?;
        let file = self.file.insert(file);
        for ((stream, block), entries) in pending {
            let last = &mut self.blocks.entry(stream).or_default()[block];
            let bytes = serde_json::to_vec(&(*last, entries))?;
            file.write_all_at(&bytes, self.file_length)?;
            *last = Some(Extent { offset: self.file_length, length: bytes.len() });
            self.file_length += bytes.len() as u64;
        }
        Ok(())
    }
}
