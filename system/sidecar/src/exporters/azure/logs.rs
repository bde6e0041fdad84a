//! Log records as Message envelopes.

use super::envelope::{Envelopes, message, operation_tags};
use crate::exporters::translate::{Log, Packer, json, unix_nanos_now};

pub fn translate<'a>(log: &Log<'a>, envelopes: &mut Envelopes<'a>, packer: &mut Packer) {
    let time = if log.time == 0 { unix_nanos_now() } else { log.time };
    let level = match log.severity {
        1..=8 => 0,
        13..=16 => 2,
        17..=20 => 3,
        21..=24 => 4,
        _ => 1,
    };
    packer.push(1, |out| {
        envelopes.write(
            out,
            ("Message", time),
            |out| operation_tags(out, log.trace_id, log.span_id),
            |out| write_message(out, &log.body.text(), level),
            |properties| properties.add_all(&log.attributes),
        );
    });
}

/// Writes a Message envelope's data. Levels run from 0, verbose, to 4, critical.
pub fn write_message(out: &mut Vec<u8>, text: &str, level: u8) {
    json::text_member(out, "message", message(text));
    json::member(out, "severityLevel", |out| json::integer(out, level));
}
