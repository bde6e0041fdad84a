//! Merging attributes from several levels into one map, without building the map.
//!
//! A translation writes its sources in order of precedence, and each key goes to the first.

use std::borrow::Cow;
use std::collections::HashSet;

use foldhash::fast::RandomState;

/// Up to this many keys, a list is quicker than a hash set.
const FEW: usize = 48;

/// The keys that the map being written already has.
#[derive(Default)]
pub struct Keys<'a> {
    first: Vec<Cow<'a, str>>,
    /// A bit for each of those. A key whose bit is clear need not be looked for.
    bits: [u64; 8],
    rest: HashSet<Cow<'a, str>, RandomState>,
}

impl<'a> Keys<'a> {
    /// Starts the next map.
    pub fn clear(&mut self) {
        self.first.clear();
        self.bits.fill(0);
        self.rest.clear();
    }

    /// Takes `key`, or returns false if it is taken.
    #[inline]
    pub fn claim(&mut self, key: impl Into<Cow<'a, str>>) -> bool {
        let key = key.into();
        let last = key.as_bytes().last().copied().unwrap_or(0);
        let (word, bit) = (&mut self.bits[usize::from(last & 7)], 1 << (key.len() % 64));
        if *word & bit != 0 && self.first.contains(&key) {
            return false;
        } else if self.first.len() == FEW {
            return self.rest.insert(key);
        }
        *word |= bit;
        self.first.push(key);
        true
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_of_many_keys_is_claimed_once_in_each_map() {
        let mut keys = Keys::default();
        for _ in 0..2 {
            for is_new in [true, false] {
                assert!((0..3 * FEW).all(|number| keys.claim(number.to_string()) == is_new));
            }
            keys.clear();
        }
    }
}
