//! Gathers samples by series and in time order, which the protocol requires.

use std::ops::Range;

use byoo_wire::protobuf::Writer;
use indexmap::IndexSet;

use crate::exporters::translate::Packer;

/// Caps one `TimeSeries` message, so that a request can always be cut near its middle.
const MOST_PER_ENTRY: usize = 256;

/// A series that has been seen since the last flush.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct SeriesId(usize);

#[derive(Default)]
pub struct SeriesSet {
    labels: IndexSet<Box<[u8]>, foldhash::fast::RandomState>,
    label_bytes: usize,
    data: Vec<Datum>,
    encoded: Vec<u8>,
    scratch: Vec<u8>,
}

/// A sample, histogram or exemplar.
struct Datum {
    series: SeriesId,
    time: i64,
    encoded: Range<usize>,
    /// How many OTLP points it stands for. A point that gives many samples counts in one.
    items: usize,
}

impl SeriesSet {
    /// The series with the labels that `write` encodes.
    pub fn series(&mut self, write: impl FnOnce(&mut Vec<u8>)) -> SeriesId {
        self.scratch.clear();
        write(&mut self.scratch);
        let (index, is_new) = self.labels.insert_full(self.scratch.as_slice().into());
        if is_new {
            self.label_bytes += self.scratch.len();
        }
        SeriesId(index)
    }

    /// Adds the `TimeSeries` field that `write` encodes.
    pub fn add(
        &mut self,
        series: SeriesId,
        time: i64,
        items: usize,
        write: impl FnOnce(&mut Vec<u8>),
    ) {
        let start = self.encoded.len();
        write(&mut self.encoded);
        self.data.push(Datum { series, time, encoded: start..self.encoded.len(), items });
    }

    /// About how many bytes a flush would write.
    pub fn size(&self) -> usize {
        self.label_bytes + self.encoded.len()
    }

    pub fn flush(&mut self, packer: &mut Packer) {
        self.data.sort_by_key(|datum| (datum.series, datum.time));
        let by_series = self.data.chunk_by(|a, b| a.series == b.series);
        for data in by_series.flat_map(|data| data.chunks(MOST_PER_ENTRY)) {
            let labels = &self.labels[data[0].series.0];
            packer.push(data.iter().map(|datum| datum.items).sum(), |out| {
                out.put_message_near(1, labels.len(), |out| {
                    out.extend_from_slice(labels);
                    for datum in data {
                        out.extend_from_slice(&self.encoded[datum.encoded.clone()]);
                    }
                });
            });
        }
        self.labels.clear();
        self.data.clear();
        self.encoded.clear();
        self.label_bytes = 0;
    }
}
