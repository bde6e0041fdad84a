//! Seeded text for prompts, users and log lines.

use std::sync::OnceLock;

use fake::Fake;
use fake::faker::company::en::{BsAdj, BsNoun, BsVerb, Buzzword};
use fake::faker::lorem::en::Word;
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

const MODELS: [&str; 4] = ["llama-70b", "mixtral-8x7b", "nemotron-49b", "whisper-large"];

/// Prose is cut from about 1 MiB of text, too much for a compressor's window to see passages recur.
/// It is written a block at a time, so that a small workload pays for little of it.
const BLOCKS: usize = 256;
const BLOCK_BYTES: usize = 4096;
/// The most that is taken from one place.
const PASSAGE_BYTES: usize = 256;

/// Words separated by spaces, and where each that can open a passage starts.
struct Block {
    text: String,
    starts: Vec<u16>,
}

/// Words drawn once per workload, so that making an item costs only a few table look-ups.
pub struct Vocabulary {
    words: Vec<String>,
    users: Vec<String>,
    seed: u64,
    blocks: [OnceLock<Block>; BLOCKS],
}

impl Vocabulary {
    pub fn new(seed: u64) -> Self {
        let rng = &mut SmallRng::seed_from_u64(seed);
        let words = (0..512)
            .map(|index| match index % 8 {
                0 => BsAdj().fake_with_rng(rng),
                1 => BsNoun().fake_with_rng(rng),
                2 => BsVerb().fake_with_rng(rng),
                3 => Buzzword().fake_with_rng(rng),
                _ => Word().fake_with_rng(rng),
            })
            .collect();
        let users =
            (0..64).map(|_| format!("user-{:06x}", (0..1 << 24).fake_with_rng::<u32, _>(rng)));
        Self { words, users: users.collect(), seed, blocks: [const { OnceLock::new() }; BLOCKS] }
    }

    pub fn word(&self, rng: &mut SmallRng) -> &str {
        &self.words[rng.random_range(..self.words.len())]
    }

    pub fn user(&self, rng: &mut SmallRng) -> &str {
        &self.users[rng.random_range(..self.users.len())]
    }

    /// Words separated by spaces, at least `bytes` long.
    pub fn prose(&self, rng: &mut SmallRng, bytes: usize) -> String {
        let mut prose = String::new();
        self.write_prose(rng, bytes, &mut prose);
        prose
    }

    /// The same, in place of what `prose` holds.
    pub fn write_prose(&self, rng: &mut SmallRng, bytes: usize, prose: &mut String) {
        prose.clear();
        prose.reserve(bytes + 24);
        loop {
            let number = rng.random_range(..BLOCKS);
            let Block { text, starts } = self.blocks[number].get_or_init(|| self.block(number));
            let rest = &text[starts[rng.random_range(..starts.len())].into()..];
            let least = bytes.saturating_sub(prose.len()).clamp(1, PASSAGE_BYTES);
            let to_space = rest.bytes().skip(least).position(|byte| byte == b' ');
            prose.push_str(to_space.map_or(rest, |more| &rest[..least + more]));
            if prose.len() >= bytes {
                return;
            }
            prose.push(' ');
        }
    }

    fn block(&self, number: usize) -> Block {
        let rng = &mut SmallRng::seed_from_u64(self.seed.wrapping_add(1 + number as u64));
        let (mut text, mut starts) = (String::new(), Vec::new());
        while text.len() < BLOCK_BYTES + PASSAGE_BYTES {
            starts.extend((text.len() < BLOCK_BYTES).then_some(text.len() as u16));
            text.extend([self.word(rng), " "]);
        }
        Block { text, starts }
    }
}

pub fn model(rng: &mut SmallRng) -> &'static str {
    MODELS[rng.random_range(..MODELS.len())]
}

/// The resource attributes that an inference server's SDK would report.
pub const RESOURCE: [(&str, &str); 6] = [
    ("service.name", "inference"),
    ("service.namespace", "tenant"),
    ("service.version", "1.4.2"),
    ("service.instance.id", "replica-0"),
    ("host.name", "gpu-node-0"),
    ("deployment.environment.name", "test"),
];
