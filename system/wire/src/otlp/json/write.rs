//! Protobuf in, JSON out, with no tree in between.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::otlp::schema::{Kind, Member, Message};
use crate::otlp::validate::{Invalid, Survey, repaired};
use crate::protobuf::{Field, WireType, fields, unzigzag};

const HEX: &[u8; 16] = b"0123456789abcdef";

pub fn checked(message: &Message, bytes: &[u8]) -> Result<Vec<u8>, Invalid> {
    let survey = Survey::of(message, bytes)?;
    match survey.not_utf8 {
        Some(field) => Err(Invalid::NotUtf8(field)),
        None if survey.repeats => Ok(unchecked(message, &repaired(message, bytes))),
        None => Ok(unchecked(message, bytes)),
    }
}

pub fn unchecked(message: &Message, bytes: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(bytes.len() * 5 / 2);
    put_object(message, bytes, &mut out);
    out
}

/// Each value is written with a comma after it, which its container's end takes back.
fn close(out: &mut Vec<u8>, bracket: u8) {
    match out.last_mut() {
        Some(last @ b',') => *last = bracket,
        _ => out.push(bracket),
    }
}

fn put_object(message: &Message, bytes: &[u8], out: &mut Vec<u8>) {
    out.push(b'{');
    let mut written = 0_u32;
    let mut reader = fields(bytes);
    while let Some(field) = reader.next() {
        let Some(member) = message.member(field.number) else { continue };
        if written & 1 << member.number != 0 {
            continue;
        }
        written |= 1 << member.number;
        out.push(b'"');
        out.extend_from_slice(member.name.as_bytes());
        out.extend_from_slice(b"\":");
        if member.is_repeated() {
            out.push(b'[');
            put_values(member, &field, out);
            // A list's elements need not be next to each other.
            for later in reader.clone().filter(|later| later.number == field.number) {
                put_values(member, &later, out);
            }
            close(out, b']');
            out.push(b',');
        } else {
            put_values(member, &field, out);
        }
    }
    close(out, b'}');
}

#[inline]
fn put_values(member: &Member, field: &Field<'_>, out: &mut Vec<u8>) {
    if member.wire_type != WireType::Bytes {
        for bits in field.numbers(member.wire_type) {
            put_number(member.kind, bits, out);
            out.push(b',');
        }
        return;
    }
    match member.kind {
        Kind::Message(inner) => put_object(inner, field.bytes, out),
        Kind::Id(_) => {
            out.push(b'"');
            out.extend(field.bytes.iter().flat_map(|byte| hex_digits(*byte)));
            out.push(b'"');
        }
        Kind::Bytes => put_string(BASE64_STANDARD.encode(field.bytes).as_bytes(), out),
        _ => put_string(field.bytes, out),
    }
    out.push(b',');
}

fn put_number(kind: Kind, bits: u64, out: &mut Vec<u8>) {
    let mut digits = itoa::Buffer::new();
    let (text, quoted) = match kind {
        Kind::Bool => (if bits == 0 { "false" } else { "true" }, false),
        Kind::Int32 | Kind::Enum(_) => (digits.format(bits as i32), false),
        Kind::Sint32 => (digits.format(unzigzag(u64::from(bits as u32))), false),
        Kind::Uint32 | Kind::Fixed32 => (digits.format(bits as u32), false),
        Kind::Int64 | Kind::Sfixed64 => (digits.format(bits as i64), true),
        Kind::Double => match f64::from_bits(bits) {
            f64::INFINITY => ("Infinity", true),
            f64::NEG_INFINITY => ("-Infinity", true),
            value if value.is_nan() => ("NaN", true),
            // Writing to memory cannot fail.
            value => return serde_json::to_writer(out, &value).unwrap_or_default(),
        },
        _ => (digits.format(bits), true),
    };
    if quoted {
        out.push(b'"');
    }
    out.extend_from_slice(text.as_bytes());
    if quoted {
        out.push(b'"');
    }
}

fn hex_digits(byte: u8) -> [u8; 2] {
    [HEX[usize::from(byte >> 4)], HEX[usize::from(byte & 15)]]
}

/// Appends UTF-8 `text` as a JSON string, quotes included.
#[inline]
pub fn put_string(mut text: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    while let Some(at) = first_to_escape(text) {
        out.extend_from_slice(&text[..at]);
        match text[at] {
            byte @ (b'"' | b'\\') => out.extend_from_slice(&[b'\\', byte]),
            b'\n' => out.extend_from_slice(b"\\n"),
            b'\t' => out.extend_from_slice(b"\\t"),
            control => out.extend(b"\\u00".iter().copied().chain(hex_digits(control))),
        }
        text = &text[at + 1..];
    }
    out.extend_from_slice(text);
    out.push(b'"');
}

fn needs_escape(byte: u8) -> bool {
    matches!(byte, ..0x20 | b'"' | b'\\')
}

/// With no early exit inside a block, the compiler tests all its bytes at once.
#[inline]
fn is_plain<const N: usize>(block: &[u8; N]) -> bool {
    !block.iter().fold(false, |any, &byte| any | needs_escape(byte))
}

/// Whether two blocks, which may overlap, cover `text` and are plain.
#[inline]
fn has_plain_ends<const N: usize>(text: &[u8]) -> bool {
    let ends = text.first_chunk::<N>().zip(text.last_chunk::<N>());
    ends.is_some_and(|(first, last)| is_plain(first) & is_plain(last))
}

#[inline]
fn first_to_escape(text: &[u8]) -> Option<usize> {
    let start = 16 * text.as_chunks::<16>().0.iter().take_while(|block| is_plain(block)).count();
    let rest = &text[start..];
    // Most strings are keys and short values, which would otherwise go byte by byte.
    let is_plain = match rest.len() {
        ..16 if start > 0 => text.last_chunk::<16>().is_some_and(is_plain),
        8..16 => has_plain_ends::<8>(rest),
        4..8 => has_plain_ends::<4>(rest),
        _ => false,
    };
    if is_plain {
        None
    } else {
        rest.iter().position(|&byte| needs_escape(byte)).map(|at| start + at)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quote_is_escaped_at_any_place_in_text_of_any_length() {
        for (length, place) in (1..50).flat_map(|length| (0..length).map(move |at| (length, at))) {
            let (mut text, mut json) = ("a".repeat(length), Vec::new());
            text.replace_range(place..=place, "\"");
            put_string(text.as_bytes(), &mut json);
            assert_eq!(json, serde_json::to_vec(&text).unwrap());
        }
    }
}
