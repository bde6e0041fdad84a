//! Protobuf's wire format, one field at a time, without allocating.

/// How a field's value is laid out. Groups are obsolete and count as malformed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WireType {
    /// A variable-length integer.
    Varint = 0,
    /// Eight little-endian bytes.
    Fixed64 = 1,
    /// A length, then that many bytes.
    Bytes = 2,
    /// Four little-endian bytes.
    Fixed32 = 5,
}

/// One field of a message.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Field<'a> {
    /// The field's number.
    pub number: u32,
    /// Its layout.
    pub wire_type: WireType,
    /// A numeric field's bits, and zero for any other.
    pub scalar: u64,
    /// A string's, message's or packed list's content, and empty for any other.
    pub bytes: &'a [u8],
    /// The whole field with its tag, ready to copy into another message.
    pub raw: &'a [u8],
}

impl<'a> Field<'a> {
    /// The value of a `string` field. Validated messages hold only UTF-8; other bytes read as "".
    #[inline]
    pub fn text(&self) -> &'a str {
        str::from_utf8(self.bytes).unwrap_or_default()
    }

    /// The value of a `double` field.
    #[inline]
    pub fn double(&self) -> f64 {
        f64::from_bits(self.scalar)
    }

    /// The value of a `sint32` or `sint64` field.
    #[inline]
    pub fn signed(&self) -> i64 {
        unzigzag(self.scalar)
    }

    /// The bits of each number in a repeated field, whether or not it is packed.
    pub fn numbers(&self, element: WireType) -> impl Iterator<Item = u64> + use<'a> {
        let single = (self.wire_type != WireType::Bytes).then_some(self.scalar);
        let mut rest = self.bytes;
        single.into_iter().chain(std::iter::from_fn(move || take_number(&mut rest, element)))
    }
}

/// The fields of a message, in order. It stops at the first malformed one.
#[derive(Debug, Clone)]
pub struct Fields<'a> {
    rest: &'a [u8],
}

/// Reads the fields of `message`.
#[inline]
pub fn fields(message: &[u8]) -> Fields<'_> {
    Fields { rest: message }
}

/// The first field of `message` with this number.
#[inline]
pub fn find(message: &[u8], number: u32) -> Option<Field<'_>> {
    fields(message).find(|field| field.number == number)
}

/// The content of each field of `message` with this number.
#[inline]
pub fn children(message: &[u8], number: u32) -> impl Iterator<Item = &[u8]> + Clone {
    fields(message).filter(move |field| field.number == number).map(|field| field.bytes)
}

/// The content of the first field of `message` with this number, or nothing.
#[inline]
pub fn child(message: &[u8], number: u32) -> &[u8] {
    children(message, number).next().unwrap_or_default()
}

impl<'a> Fields<'a> {
    /// What has not been read. If any is left at the end, the message is malformed.
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = Field<'a>;

    #[inline(always)]
    #[expect(clippy::inline_always, reason = "callers use few of a field's parts")]
    fn next(&mut self) -> Option<Field<'a>> {
        let mut rest = self.rest;
        let tag = u32::try_from(take_varint(&mut rest)?).ok().filter(|tag| *tag >= 8)?;
        let (wire_type, scalar, bytes) = match tag & 7 {
            2 => {
                let length = usize::try_from(take_varint(&mut rest)?).ok()?;
                (WireType::Bytes, 0, rest.split_off(..length)?)
            }
            0 => (WireType::Varint, take_varint(&mut rest)?, &[][..]),
            1 => (WireType::Fixed64, take_number(&mut rest, WireType::Fixed64)?, &[][..]),
            5 => (WireType::Fixed32, take_number(&mut rest, WireType::Fixed32)?, &[][..]),
            _ => return None,
        };
        let raw = &self.rest[..self.rest.len() - rest.len()];
        self.rest = rest;
        Some(Field { number: tag >> 3, wire_type, scalar, bytes, raw })
    }
}

/// Takes one number with no tag from the front of `input`.
#[inline]
pub fn take_number(input: &mut &[u8], layout: WireType) -> Option<u64> {
    match layout {
        WireType::Varint => take_varint(input),
        WireType::Fixed64 => Some(u64::from_le_bytes(input.split_off(..8)?.try_into().ok()?)),
        WireType::Fixed32 => {
            Some(u32::from_le_bytes(input.split_off(..4)?.try_into().ok()?).into())
        }
        WireType::Bytes => None,
    }
}

#[inline]
fn take_varint(input: &mut &[u8]) -> Option<u64> {
    let (&first, rest) = input.split_first()?;
    if first < 0x80 {
        *input = rest;
        return Some(first.into());
    }
    let (value, width) = long_varint(input)?;
    *input = input.get(width..)?;
    Some(value)
}

fn long_varint(input: &[u8]) -> Option<(u64, usize)> {
    let mut value = 0;
    for (index, &byte) in input.iter().take(10).enumerate() {
        value |= u64::from(byte & 0x7f) << (7 * index);
        if byte < 0x80 {
            return (index < 9 || byte < 2).then_some((value, index + 1));
        }
    }
    None
}

/// The bits of a `sint32` or `sint64`.
pub const fn zigzag(value: i64) -> u64 {
    ((value << 1) ^ (value >> 63)) as u64
}

/// The inverse of [`zigzag`].
pub const fn unzigzag(bits: u64) -> i64 {
    (bits >> 1) as i64 ^ -((bits & 1) as i64)
}

/// How many bytes a varint takes.
#[inline]
pub const fn varint_len(value: u64) -> usize {
    (value | 1).ilog2() as usize / 7 + 1
}

/// Appends fields to a message.
pub trait Writer {
    /// A number with no tag, as in a packed list.
    fn put_number(&mut self, layout: WireType, bits: u64);

    /// The start of a field.
    #[inline]
    fn put_tag(&mut self, number: u32, layout: WireType) {
        self.put_number(WireType::Varint, u64::from(number) << 3 | layout as u64);
    }

    /// A numeric field of any layout.
    #[inline]
    fn put_scalar(&mut self, number: u32, layout: WireType, bits: u64) {
        self.put_tag(number, layout);
        self.put_number(layout, bits);
    }

    /// An integer, boolean or enum field.
    #[inline]
    fn put_varint(&mut self, number: u32, value: u64) {
        self.put_scalar(number, WireType::Varint, value);
    }

    /// A `fixed64` field.
    #[inline]
    fn put_fixed64(&mut self, number: u32, value: u64) {
        self.put_scalar(number, WireType::Fixed64, value);
    }

    /// A `double` field.
    #[inline]
    fn put_double(&mut self, number: u32, value: f64) {
        self.put_fixed64(number, value.to_bits());
    }

    /// A string, bytes or already encoded message field.
    fn put_bytes(&mut self, number: u32, content: impl AsRef<[u8]>);

    /// A message field whose content `write` appends.
    #[inline]
    fn put_message<T>(&mut self, number: u32, write: impl FnOnce(&mut Self) -> T) -> T {
        self.put_message_near(number, 0, write)
    }

    /// As [`Writer::put_message`]. A fair guess at the length saves moving the content.
    #[inline]
    fn put_message_near<T>(
        &mut self,
        number: u32,
        guess: usize,
        write: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let open = self.open_message(number, guess);
        let result = write(self);
        self.close_message(open);
        result
    }

    /// Starts a message field of about `guess` bytes.
    fn open_message(&mut self, number: u32, guess: usize) -> OpenMessage;

    /// Ends the message field that was opened last.
    fn close_message(&mut self, open: OpenMessage);
}

/// A message field whose length has yet to be written.
#[derive(Debug)]
#[must_use]
pub struct OpenMessage {
    length_at: usize,
    start: usize,
}

impl Writer for Vec<u8> {
    #[inline]
    fn put_number(&mut self, layout: WireType, mut bits: u64) {
        match layout {
            WireType::Fixed64 => self.extend_from_slice(&bits.to_le_bytes()),
            WireType::Fixed32 => self.extend_from_slice(&(bits as u32).to_le_bytes()),
            WireType::Varint | WireType::Bytes => {
                while bits >= 0x80 {
                    self.push(bits as u8 | 0x80);
                    bits >>= 7;
                }
                self.push(bits as u8);
            }
        }
    }

    #[inline]
    fn put_bytes(&mut self, number: u32, content: impl AsRef<[u8]>) {
        let content = content.as_ref();
        self.put_scalar(number, WireType::Bytes, content.len() as u64);
        self.extend_from_slice(content);
    }

    #[inline]
    fn open_message(&mut self, number: u32, guess: usize) -> OpenMessage {
        self.put_tag(number, WireType::Bytes);
        let length_at = self.len();
        self.put_number(WireType::Varint, guess as u64);
        OpenMessage { length_at, start: self.len() }
    }

    #[inline]
    fn close_message(&mut self, OpenMessage { length_at, start }: OpenMessage) {
        let end = self.len();
        let mut length = end - start;
        let right_start = length_at + varint_len(length as u64);
        if right_start != start {
            self.resize(end.max(right_start + length), 0);
            self.copy_within(start..end, right_start);
            self.truncate(right_start + length);
        }
        for byte in &mut self[length_at..right_start] {
            *byte = length as u8 | if length >= 0x80 { 0x80 } else { 0 };
            length >>= 7;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn what_is_written_is_read(bits: u64, length in 0..20_000_usize, guess in 0..3_000_000_usize) {
            let content = vec![7; length];
            let mut message = Vec::new();
            message.put_varint(1, bits);
            message.put_message_near(300, guess, |out| out.extend_from_slice(&content));
            message.put_varint(2, zigzag(bits as i64));

            let read: Vec<_> = fields(&message).collect();
            prop_assert_eq!(read[0].scalar, bits);
            prop_assert_eq!((read[1].number, read[1].bytes), (300, &content[..]));
            prop_assert_eq!(read[1].raw.len(), 2 + varint_len(length as u64) + length);
            prop_assert_eq!(read[2].signed(), bits as i64);
        }

        #[test]
        fn any_bytes_split_into_fields_and_a_rest(bytes: Vec<u8>) {
            let mut reader = fields(&bytes);
            let read: usize = reader.by_ref().map(|field| field.raw.len()).sum();
            prop_assert_eq!(read + reader.rest().len(), bytes.len());
        }
    }
}
