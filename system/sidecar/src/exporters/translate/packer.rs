//! Packs records into request bodies within a vendor's limits, and cuts those bodies up again.

use std::ops::Range;

use byoo_wire::compression::{Coding, Effort};
use http::header::{CONTENT_ENCODING, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method};
use url::Url;

use super::json;
use crate::exporter::{Call, Encoded, Record, Request};

/// A kind of request body.
#[derive(Debug, Clone, Copy)]
pub struct Format {
    pub content_type: &'static str,
    pub coding: Coding,
    pub effort: Effort,
    /// Whether the records, each ending in a comma, go in a JSON array. Otherwise they just follow
    /// one another.
    pub is_array: bool,
    /// The most bytes in a body before compression, unless it has only one record.
    pub most_bytes: usize,
    pub most_records: usize,
    /// The most bytes in one record.
    pub largest_record: usize,
}

impl Format {
    /// Protobuf messages in a repeated field, `most_bytes` of them at most.
    pub const fn protobuf(coding: Coding, most_bytes: usize) -> Self {
        Self {
            content_type: "application/x-protobuf",
            coding,
            effort: Effort::Low,
            is_array: false,
            most_bytes,
            most_records: usize::MAX,
            largest_record: most_bytes,
        }
    }

    /// A POST of `request` to `url`, with this format's headers added to `headers`.
    pub fn post(&self, request: &Request, url: &Url, mut headers: HeaderMap) -> Call {
        headers.insert(CONTENT_TYPE, HeaderValue::from_static(self.content_type));
        if self.coding != Coding::Identity {
            headers.insert(CONTENT_ENCODING, HeaderValue::from_static(self.coding.as_str()));
        }
        Call { method: Method::POST, url: url.clone(), headers, body: request.body.clone() }
    }

    pub fn halve(&self, request: &Request) -> Option<[Request; 2]> {
        let middle = request.records.len() / 2;
        let first = self.select(request, |index| index < middle)?;
        Some([first, self.select(request, |index| index >= middle)?])
    }

    /// A request with only the records whose index `keep` approves, if there are any.
    pub fn select(&self, request: &Request, keep: impl Fn(usize) -> bool) -> Option<Request> {
        self.rewrite(request, |index, record, out| {
            if keep(index) {
                out.extend_from_slice(record);
            }
        })
    }

    /// A request with what `write` makes of each record.
    pub fn rewrite(
        &self,
        request: &Request,
        write: impl Fn(usize, &[u8], &mut Vec<u8>),
    ) -> Option<Request> {
        let mut old = self.coding.decompress(&request.body, usize::MAX).ok()?;
        if self.is_array {
            // The closing bracket took the place of the last record's comma.
            *old.to_mut().last_mut()? = b',';
        }
        let mut body = old[..request.records.first()?.bytes.start as usize].to_vec();
        let mut records = Vec::new();
        for (index, Record { bytes, items }) in request.records.iter().enumerate() {
            let start = body.len();
            write(index, &old[bytes.start as usize..bytes.end as usize], &mut body);
            if body.len() > start {
                records.push(record(start..body.len(), *items as usize));
            }
        }
        (!records.is_empty()).then(|| self.seal(&mut body, records, request.mark))
    }

    fn seal(&self, body: &mut Vec<u8>, records: Vec<Record>, mark: u64) -> Request {
        if self.is_array {
            json::close(body, b']');
        }
        let items = records.iter().map(|record| record.items as usize).sum();
        let effort = match (self.coding, self.effort) {
            (Coding::Gzip, Effort::Low) => Effort::suiting(body),
            (_, effort) => effort,
        };
        Request { body: self.coding.compress_with(effort, body).into(), items, mark, records }
    }
}

fn record(bytes: Range<usize>, items: usize) -> Record {
    Record { bytes: bytes.start as u32..bytes.end as u32, items: items as u32 }
}

/// Collects what becomes of one batch.
pub struct Packer {
    format: Format,
    mark: u64,
    /// How much of `body` comes before the first record.
    preamble: usize,
    body: Vec<u8>,
    records: Vec<Record>,
    encoded: Encoded,
}

impl Packer {
    /// Each request gets `mark`.
    pub fn new(format: Format, mark: u64) -> Self {
        Self::with_preamble(format, mark, if format.is_array { b"[".into() } else { Vec::new() })
    }

    pub fn with_preamble(format: Format, mark: u64, body: Vec<u8>) -> Self {
        let (records, encoded) = Default::default();
        Self { format, mark, preamble: body.len(), body, records, encoded }
    }

    /// Adds the record that `write` appends, which stands for so many `items`.
    pub fn push(&mut self, items: usize, write: impl FnOnce(&mut Vec<u8>)) {
        let mut start = self.body.len();
        write(&mut self.body);
        if self.body.len() - start + self.preamble > self.format.largest_record {
            self.body.truncate(start);
            return self.drop_items(items, "the item is larger than the vendor's limit");
        }
        if self.body.len() > self.format.most_bytes
            || self.records.len() == self.format.most_records
        {
            let record = self.body.split_off(start);
            self.flush();
            start = self.body.len();
            self.body.extend(record);
        }
        self.records.push(record(start..self.body.len(), items));
    }

    /// Counts one item as failed.
    pub fn fail(&mut self, reason: &'static str) {
        self.drop_items(1, reason);
    }

    fn drop_items(&mut self, items: usize, reason: &'static str) {
        match self.encoded.dropped.iter_mut().find(|(_, known)| *known == reason) {
            Some((count, _)) => *count += items,
            None => self.encoded.dropped.push((items, reason)),
        }
    }

    fn flush(&mut self) {
        if !self.records.is_empty() {
            let records = std::mem::take(&mut self.records);
            self.encoded.requests.push(self.format.seal(&mut self.body, records, self.mark));
            self.body.truncate(self.preamble);
        }
    }

    pub fn finish(mut self) -> Encoded {
        self.flush();
        self.encoded
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ARRAY: Format = Format {
        is_array: true,
        most_records: 3,
        largest_record: 16,
        ..Format::protobuf(Coding::Gzip, 12)
    };

    fn pack(records: &[(&str, usize)]) -> Encoded {
        let mut packer = Packer::new(ARRAY, 7);
        for (text, items) in records {
            packer.push(*items, |out| out.extend(text.bytes().chain([b','])));
        }
        packer.finish()
    }

    fn read(requests: &[Request]) -> Vec<String> {
        let text = |request: &Request| {
            let body = Coding::Gzip.decompress(&request.body, 100).unwrap();
            format!("{} for {}", str::from_utf8(&body).unwrap(), request.items)
        };
        requests.iter().map(text).collect()
    }

    #[test]
    fn bodies_keep_to_both_limits_and_only_a_record_past_its_own_fails() {
        let texts = ["1", "2", "3", "4", "5555555555555", "666666666666666", "7"];
        let encoded = pack(&texts.map(|text| (text, 1)));
        assert_eq!(
            read(&encoded.requests),
            ["[1,2,3] for 3", "[4] for 1", "[5555555555555] for 1", "[7] for 1"]
        );
        assert_eq!(encoded.dropped, [(1, "the item is larger than the vendor's limit")]);
    }

    #[test]
    fn halves_keep_their_own_item_counts_down_to_one_record() {
        let halves = ARRAY.halve(&pack(&[("1", 5), ("2", 0), ("3", 1)]).requests[0]).unwrap();
        assert_eq!(read(&halves), ["[1] for 5", "[2,3] for 1"]);
        assert_eq!(read(&ARRAY.halve(&halves[1]).unwrap()), ["[2] for 0", "[3] for 1"]);
        assert_eq!(ARRAY.halve(&halves[0]), None);
    }
}
