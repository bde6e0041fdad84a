//! Checks OTLP bytes once, so that everything downstream can read them without checking.

use byoo_contract::Signal;
use bytes::Bytes;

use super::schema::{self, Kind, Member, Message};
use crate::protobuf::{Field, WireType, Writer, fields, take_number};

/// How deep messages may nest: about 30 levels of maps in an attribute, or 45 of arrays.
/// Limit: the nesting of OTLP messages. Past it: 400 or `INVALID_ARGUMENT`.
pub const MAX_DEPTH: usize = 100;

/// Why bytes are not an OTLP message.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Invalid {
    /// Not protobuf, or cut short.
    #[error("the message is not valid protobuf")]
    Malformed,
    /// A field has another type than OTLP gives it.
    #[error("the field `{0}` has the wrong type")]
    WrongType(&'static str),
    /// A string is not UTF-8.
    #[error("the field `{0}` is not valid UTF-8")]
    NotUtf8(&'static str),
    /// A trace or span id has the wrong length.
    #[error("the field `{0}` has the wrong length for an id")]
    IdLength(&'static str),
    /// Nesting passes [`MAX_DEPTH`].
    #[error("messages are nested more than {MAX_DEPTH} deep")]
    TooDeep,
}

/// Checks an export request, and counts its log records, spans or data points.
pub fn validate(signal: Signal, request: &[u8]) -> Result<usize, Invalid> {
    let message = schema::request(signal);
    let survey = Survey::of(message, request)?;
    match survey.not_utf8 {
        Some(field) => Err(Invalid::NotUtf8(field)),
        None if survey.repeats => Ok(Survey::of(message, &repaired(message, request))?.items),
        None => Ok(survey.items),
    }
}

/// As [`validate`], for a receiver. In what it returns, every string is UTF-8 and no singular
/// field occurs twice. A log line with a stray byte keeps its place, with U+FFFD for that byte.
pub fn admit(signal: Signal, request: Bytes) -> Result<(Bytes, usize), Invalid> {
    let message = schema::request(signal);
    let survey = Survey::of(message, &request)?;
    if survey.not_utf8.is_none() && !survey.repeats {
        return Ok((request, survey.items));
    }
    let request = repaired(message, &request);
    let items = Survey::of(message, &request)?.items;
    Ok((request.into(), items))
}

/// What one pass over a well-formed message found.
#[derive(Default)]
pub(super) struct Survey {
    items: usize,
    /// A singular field occurs twice, which protobuf allows.
    pub repeats: bool,
    pub not_utf8: Option<&'static str>,
}

impl Survey {
    pub fn of(message: &Message, bytes: &[u8]) -> Result<Self, Invalid> {
        let mut survey = Self::default();
        survey.visit(message, bytes, MAX_DEPTH).map_err(|error| *error)?;
        Ok(survey)
    }

    // The error is boxed so that success comes back in a register.
    fn visit(&mut self, message: &Message, bytes: &[u8], room: usize) -> Result<(), Box<Invalid>> {
        self.items += usize::from(message.is_item);
        let mut seen = 0;
        let mut reader = fields(bytes);
        for field in reader.by_ref() {
            let Some(member) = message.member(field.number) else { continue };
            self.repeats |= seen & member.slot != 0;
            seen |= member.slot;
            if field.wire_type != member.wire_type {
                check_packed(member, field.wire_type, field.bytes)?;
                continue;
            }
            match member.kind {
                Kind::Message(_) if room == 0 => return Err(Invalid::TooDeep.into()),
                Kind::Message(inner) => self.visit(inner, field.bytes, room - 1)?,
                Kind::Text if !field.bytes.is_ascii() && str::from_utf8(field.bytes).is_err() => {
                    self.not_utf8 = Some(member.name);
                }
                Kind::Id(length) if field.bytes.len() != length && !field.bytes.is_empty() => {
                    return Err(Invalid::IdLength(member.name).into());
                }
                _ => {}
            }
        }
        if reader.rest().is_empty() { Ok(()) } else { Err(Invalid::Malformed.into()) }
    }
}

fn check_packed(member: &Member, found: WireType, mut list: &[u8]) -> Result<(), Invalid> {
    if !member.is_repeated() || found != WireType::Bytes {
        return Err(Invalid::WrongType(member.name));
    }
    while !list.is_empty() {
        take_number(&mut list, member.wire_type).ok_or(Invalid::Malformed)?;
    }
    Ok(())
}

/// Rewrites a well-formed message by protobuf's rules: the last value wins, and messages merge.
pub(super) fn repaired(message: &Message, bytes: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(bytes.len());
    repair(message, &[bytes], &mut out);
    out
}

fn repair(message: &Message, parts: &[&[u8]], out: &mut Vec<u8>) {
    let mut singular: Vec<(&Member, Field<'_>, Vec<&[u8]>)> = Vec::new();
    for field in parts.iter().flat_map(|part| fields(part)) {
        let Some(member) = message.member(field.number) else { continue };
        if member.is_repeated() {
            repair_field(member, &field, &[field.bytes], out);
            continue;
        }
        match singular.iter_mut().find(|(earlier, ..)| earlier.slot == member.slot) {
            Some((earlier, last, parts)) if earlier.number == member.number => {
                *last = field;
                parts.push(field.bytes);
            }
            Some(other_choice) => *other_choice = (member, field, vec![field.bytes]),
            None => singular.push((member, field, vec![field.bytes])),
        }
    }
    for (member, last, parts) in singular {
        repair_field(member, &last, &parts, out);
    }
}

fn repair_field(member: &Member, last: &Field<'_>, parts: &[&[u8]], out: &mut Vec<u8>) {
    match member.kind {
        Kind::Message(inner) => out.put_message(member.number, |out| repair(inner, parts, out)),
        Kind::Text => out.put_bytes(member.number, &*String::from_utf8_lossy(last.bytes)),
        _ => out.extend_from_slice(last.raw),
    }
}
