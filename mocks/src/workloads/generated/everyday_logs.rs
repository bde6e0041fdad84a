//! Writes everyday log records straight into a request. Making a message of each one first takes
//! longer than a fast subject needs to forward it.

use byoo_wire::otlp::Origin;
use byoo_wire::protobuf::{OpenMessage, Writer, varint_len};
use prost::Message;

use super::content::Content;
use super::logs::{BODY_BYTES, Drawn, OBSERVED_AFTER_NANOS};
use crate::workloads::ID_KEY;

/// About how much a record has besides its body.
const OTHER_BYTES: usize = 150;

/// A request that is being written.
pub struct EverydayLogs {
    out: Vec<u8>,
    /// Its group of scope, and its group of resource.
    groups: [OpenMessage; 2],
    body: String,
    body_bytes: Option<usize>,
}

impl EverydayLogs {
    /// For about `count` records from `origin`, which has no schema URLs.
    pub fn new(origin: &Origin, count: usize, body_bytes: Option<usize>) -> Self {
        let size = count * (body_bytes.unwrap_or(BODY_BYTES) + OTHER_BYTES);
        let mut out = Vec::with_capacity(size + 1024);
        let resource = out.open_message(1, size);
        out.put_bytes(1, origin.resource.encode_to_vec());
        let scope = out.open_message(2, size);
        out.put_bytes(1, origin.scope.encode_to_vec());
        Self { out, groups: [scope, resource], body: String::new(), body_bytes }
    }

    pub fn add(&mut self, id: u32, time: u64, content: &mut Content) {
        let Drawn { severity, user, model, trace_id, span_id } =
            Drawn::new(&mut self.body, self.body_bytes, content);
        let body = &self.body;
        self.out.put_message_near(2, body.len() + OTHER_BYTES, |out| {
            out.put_fixed64(1, time);
            out.put_varint(2, severity.0 as u64);
            out.put_bytes(3, severity.1);
            let length = 1 + varint_len(body.len() as u64) + body.len();
            out.put_message_near(5, length, |out| out.put_bytes(1, body));
            put_attribute(out, ID_KEY, itoa::Buffer::new().format(id));
            put_attribute(out, "model", model);
            put_attribute(out, "user", user);
            out.put_bytes(9, trace_id);
            out.put_bytes(10, span_id);
            out.put_fixed64(11, time + OBSERVED_AFTER_NANOS);
        });
    }

    pub fn finish(mut self) -> Vec<u8> {
        for group in self.groups {
            self.out.close_message(group);
        }
        self.out
    }
}

/// The key and value are short enough for each length to take one byte.
#[inline]
fn put_attribute(out: &mut Vec<u8>, key: &str, value: &str) {
    let tag = |number: u8| number << 3 | 2;
    let (key_length, value_length) = (key.len() as u8, value.len() as u8);
    out.extend_from_slice(&[tag(6), key_length + value_length + 6, tag(1), key_length]);
    out.extend_from_slice(key.as_bytes());
    out.extend_from_slice(&[tag(2), value_length + 2, tag(1), value_length]);
    out.extend_from_slice(value.as_bytes());
}
