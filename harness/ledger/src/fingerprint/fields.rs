//! Splits a protobuf message into its fields.

const LENGTH_DELIMITED: u8 = 2;

/// One field, with its value as it was written.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub number: u8,
    pub wire_type: u8,
    /// Without its tag and its length.
    pub value: &'a [u8],
}

impl<'a> Field<'a> {
    pub fn of_message(number: u8, value: &'a [u8]) -> Self {
        Self { number, wire_type: LENGTH_DELIMITED, value }
    }

    /// Its content, if it is a message or a string with this number.
    pub fn message(self, number: u8) -> Option<&'a [u8]> {
        (self.number == number && self.wire_type == LENGTH_DELIMITED).then_some(self.value)
    }

    /// The parts of an attribute that has just those two. The Collector writes the value first.
    #[inline(always)]
    pub fn key_and_value(self) -> Option<[&'a [u8]; 2]> {
        let mut parts = Fields::of(self.message(self.number)?);
        let (first, second) = (parts.field()?, parts.field()?);
        let (key, value) = if first.number == 1 { (first, second) } else { (second, first) };
        parts.0.is_empty().then_some([key.message(1)?, value.message(2)?])
    }

    /// Only a length-delimited value can be empty.
    pub fn is_empty_message(self) -> bool {
        self.value.is_empty()
    }
}

/// Each field of a message, or `None` for one that is malformed or has a number beyond OTLP's.
pub struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    pub fn of(message: &'a [u8]) -> Self {
        Self(message)
    }

    #[inline(always)]
    fn varint(&mut self) -> Option<u64> {
        match *self.0 {
            [only @ ..0x80, ref rest @ ..] => {
                self.0 = rest;
                Some(only.into())
            }
            [low, high @ ..0x80, ref rest @ ..] => {
                self.0 = rest;
                Some(u64::from(low & 0x7f) | u64::from(high) << 7)
            }
            _ => {
                // Through a copy, so that the reader itself can stay in registers.
                let mut rest = self.0;
                let value = prost::encoding::decode_varint(&mut rest).ok()?;
                self.0 = rest;
                Some(value)
            }
        }
    }

    #[inline(always)]
    fn field(&mut self) -> Option<Field<'a>> {
        let tag = self.varint()?;
        let number = u8::try_from(tag >> 3).ok().filter(|&number| number > 0)?;
        let wire_type = tag as u8 & 7;
        let length = match wire_type {
            0 => self.0.iter().position(|&byte| byte < 0x80)? + 1,
            1 => 8,
            LENGTH_DELIMITED => usize::try_from(self.varint()?).ok()?,
            5 => 4,
            _ => return None,
        };
        Some(Field { number, wire_type, value: self.0.split_off(..length)? })
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = Option<Field<'a>>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        (!self.0.is_empty()).then(|| self.field())
    }
}
