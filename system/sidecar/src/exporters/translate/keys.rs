//! Merging attributes from several levels into one map, without building the map.
//!
//! A translation writes its sources in order of precedence, and each key goes to the first.

use std::borrow::Cow;
use std::collections::HashSet;

use foldhash::fast::RandomState;

/// The keys that the map being written already has.
#[derive(Default)]
pub struct Keys<'a>(HashSet<Cow<'a, str>, RandomState>);

impl<'a> Keys<'a> {
    /// Starts the next map.
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Takes `key`, or returns false if it is taken.
    pub fn claim(&mut self, key: impl Into<Cow<'a, str>>) -> bool {
        self.0.insert(key.into())
    }
}

/// Map entries that many items share, encoded once.
#[derive(Default)]
pub struct Prepared<'a>(Vec<(Cow<'a, str>, Vec<u8>)>);

impl<'a> Prepared<'a> {
    /// Adds the entry that `write` encodes.
    pub fn add(&mut self, key: impl Into<Cow<'a, str>>, write: impl FnOnce(&mut Vec<u8>, &str)) {
        let (key, mut entry) = (key.into(), Vec::new());
        write(&mut entry, &key);
        self.0.push((key, entry));
    }

    /// Writes each entry whose key is still free.
    pub fn write(&self, out: &mut Vec<u8>, keys: &mut Keys<'a>) {
        for (key, entry) in &self.0 {
            if keys.claim(key.clone()) {
                out.extend_from_slice(entry);
            }
        }
    }
}
