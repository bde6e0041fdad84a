//! The values that generated items are made of.

use byoo_wire::otlp::proto::KeyValue;
use byoo_wire::otlp::value::{Value, array, attribute, map, text};
use rand::RngExt;
use rand::rngs::SmallRng;

use crate::workloads::vocabulary::{self, Vocabulary};

pub const UNICODE: &str = "naïve 模型 🚀 \"quoted\" \\ <&> \u{2028}é";
/// Text with white space at both ends.
pub const PADDED: &str = "  padded text\t ";
/// Added to a time in milliseconds, it leaves no digit zero.
pub const ODD_NANOS: u64 = 123_457;

/// The limits of 64 bits, the first integer that a double cannot hold, and one past 32 bits.
pub const EXTREME_INTEGERS: [i64; 4] = [i64::MAX, i64::MIN, (1 << 53) + 1, -(1 << 31) - 1];
/// The limits of a double, its least positive value, and one that needs all 17 digits.
pub const EXTREME_DOUBLES: [f64; 4] = [f64::MAX, f64::MIN, 5e-324, 0.1 + 0.2];

/// Turns an everyday item into one of some kind.
pub type Variation<T> = fn(&mut T, &mut Content);

/// The seeded source of one item's content.
pub struct Content<'a> {
    pub rng: SmallRng,
    pub vocabulary: &'a Vocabulary,
    /// How many items of its kind came before it. For a point, how many series did.
    pub round: usize,
}

impl Content<'_> {
    pub fn word(&mut self) -> Value {
        text(self.vocabulary.word(&mut self.rng))
    }

    pub fn prose(&mut self, bytes: usize) -> String {
        self.vocabulary.prose(&mut self.rng, bytes)
    }

    pub fn integer(&mut self) -> Value {
        Value::IntValue(self.rng.random_range(1..4096))
    }

    /// A number with a fraction that prints exactly in decimal.
    pub fn fraction(&mut self) -> Value {
        Value::DoubleValue(f64::from(self.rng.random_range(0..4096_u32)) + 0.25)
    }

    pub fn bytes(&mut self, length: usize) -> Vec<u8> {
        let mut bytes = vec![0; length];
        self.rng.fill(&mut bytes[..]);
        bytes
    }

    pub fn model(&mut self) -> KeyValue {
        attribute("model", text(vocabulary::model(&mut self.rng)))
    }

    pub fn scalar_attributes(&mut self) -> [KeyValue; 3] {
        [
            attribute("batch.size", self.integer()),
            attribute("temperature", self.fraction()),
            attribute("cached", Value::BoolValue(true)),
        ]
    }

    pub fn nested_attributes(&mut self) -> [KeyValue; 2] {
        [
            attribute("stops", array([self.word(), self.word()])),
            attribute("limits", map([attribute("tokens", self.integer())])),
        ]
    }

    /// The next of `choices` in each round. The most demanding comes first, so that even one item
    /// of a kind has it.
    pub fn in_turn<const N: usize>(&self, choices: [usize; N]) -> usize {
        choices[self.round % N]
    }

    /// Prose of exactly so many bytes.
    pub fn text_of(&mut self, bytes: usize) -> String {
        let mut prose = self.prose(bytes);
        prose.truncate(bytes - 1);
        prose + "."
    }

    /// One attribute of each type of value. Together they are short enough for an exemplar.
    pub fn typed_attributes(&mut self) -> Vec<KeyValue> {
        vec![
            attribute("stage", text("decode")),
            attribute("warm", Value::BoolValue(true)),
            attribute("layer", Value::IntValue(self.rng.random_range(0..40) * 2 + 1)),
            attribute("load", self.fraction()),
            attribute("digest", Value::BytesValue(self.bytes(6))),
            attribute("ranks", array([self.integer(), self.integer()])),
            attribute("shard", map([attribute("rows", self.integer())])),
        ]
    }

    /// A value on either side of 8 KiB or 4 KiB.
    pub fn long_attribute(&mut self) -> KeyValue {
        attribute("document", text(self.text_of(self.in_turn([8193, 8192, 4097, 4096]))))
    }

    /// A prompt just past 64 KiB, 32 KiB, Datadog's 25,000 bytes or 16 KiB.
    pub fn long_prompt(&mut self) -> KeyValue {
        let bytes = self.in_turn([65_537, 32_769, 25_001, 16_385]);
        attribute("gen_ai.prompt", text(self.text_of(bytes)))
    }

    /// An attribute whose key passes Azure Monitor's 150 bytes.
    pub fn long_key(&mut self) -> KeyValue {
        attribute(format!("model.{}weight", "layer.".repeat(25)), self.word())
    }

    /// So many that an item is on either side of 128, which is the SDKs' limit.
    pub fn many_attributes(&mut self) -> Vec<KeyValue> {
        let count = self.in_turn([130, 100]);
        (0..count).map(|index| attribute(format!("expert_{index}"), self.word())).collect()
    }

    /// What the semantic conventions record of a call to a language model.
    pub fn gen_ai_attributes(&mut self) -> [KeyValue; 7] {
        [
            attribute("gen_ai.operation.name", text("chat")),
            attribute("gen_ai.provider.name", text("nvidia")),
            attribute("gen_ai.request.model", text(vocabulary::model(&mut self.rng))),
            attribute("gen_ai.request.top_p", Value::DoubleValue(0.95)),
            attribute("gen_ai.usage.input_tokens", self.integer()),
            attribute("gen_ai.usage.output_tokens", self.integer()),
            attribute("gen_ai.response.finish_reasons", array([text("stop")])),
        ]
    }

    /// A chat history, as `gen_ai.input.messages` holds it.
    pub fn chat_messages(&mut self) -> Value {
        array(["system", "user"].map(|role| {
            let part =
                [attribute("type", text("text")), attribute("content", text(self.prose(300)))];
            map([attribute("role", text(role)), attribute("parts", array([map(part)]))])
        }))
    }
}

/// Zero, negative numbers, and the limits of each type of number.
pub fn extreme_attributes() -> Vec<KeyValue> {
    let integers = EXTREME_INTEGERS.into_iter().chain([0, -1]).map(Value::IntValue);
    let doubles = EXTREME_DOUBLES.into_iter().chain([0.0, -2.5]).map(Value::DoubleValue);
    let values = integers.chain(doubles).chain([Value::BoolValue(false)]).enumerate();
    values.map(|(index, value)| attribute(format!("bound_{index}"), value)).collect()
}

/// The numbers that JSON cannot write.
pub fn non_finite_attributes() -> [KeyValue; 2] {
    [("loss", f64::NAN), ("perplexity", f64::INFINITY)]
        .map(|(key, number)| attribute(key, Value::DoubleValue(number)))
}
