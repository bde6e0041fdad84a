//! Seeded text for prompts, users and log lines.

use fake::Fake;
use fake::faker::company::en::{BsAdj, BsNoun, BsVerb, Buzzword};
use fake::faker::lorem::en::Word;
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

const MODELS: [&str; 4] = ["llama-70b", "mixtral-8x7b", "nemotron-49b", "whisper-large"];

/// Words drawn once per workload, so that making an item costs only a few table look-ups.
pub struct Vocabulary {
    words: Vec<String>,
    users: Vec<String>,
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
        Self { words, users: users.collect() }
    }

    pub fn word(&self, rng: &mut SmallRng) -> &str {
        &self.words[rng.random_range(..self.words.len())]
    }

    pub fn user(&self, rng: &mut SmallRng) -> &str {
        &self.users[rng.random_range(..self.users.len())]
    }

    /// Words separated by spaces, at least `bytes` long.
    pub fn prose(&self, rng: &mut SmallRng, bytes: usize) -> String {
        let mut prose = String::with_capacity(bytes + 24);
        prose.push_str(self.word(rng));
        while prose.len() < bytes {
            prose.push(' ');
            prose.push_str(self.word(rng));
        }
        prose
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
