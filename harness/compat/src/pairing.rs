//! Pairs a name that is gone with the new name that took its place.

use std::collections::{BTreeMap, BTreeSet, HashMap};

/// What exporters append to a name, for its unit or type, besides `total`.
const SUFFIXES: [&str; 6] = ["seconds", "milliseconds", "bytes", "ratio", "percent", "info"];
/// Past this many pairs of leftover names, only names with one stem are paired.
const MOST_COMPARISONS: usize = 250_000;

/// A name with what it stands for.
pub(crate) type Entry<'a, T> = (&'a str, &'a T);

/// An old entry and a new one. Either may be missing.
pub(crate) type Pair<'a, T> = (Option<Entry<'a, T>>, Option<Entry<'a, T>>);

pub(crate) fn words(name: &str) -> Vec<String> {
    let words =
        name.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}

/// A name without its punctuation, letter case and suffixes.
pub fn stem(name: &str) -> String {
    let mut words = words(name);
    // Remote write moves this word to the end of a counter's name.
    words.retain(|word| word != "total");
    while words.len() > 1 && words.pop_if(|last| SUFFIXES.contains(&last.as_str())).is_some() {}
    words.concat()
}

/// The share of their words that two names have in common, from 0 to 1.
pub(crate) fn likeness(a: &str, b: &str) -> f64 {
    let [a, b] = [a, b].map(|name| BTreeSet::from_iter(words(name)));
    (2 * a.intersection(&b).count()) as f64 / (a.len() + b.len()).max(1) as f64
}

/// Each old entry with its successor, then the new entries that succeed nothing. A successor has
/// the same name, or else the same stem, or else the best `score`.
pub(crate) fn pair<'a, T>(
    old: &'a BTreeMap<String, T>,
    new: &'a BTreeMap<String, T>,
    score: impl Fn(Entry<T>, Entry<T>) -> Option<f64>,
) -> Vec<Pair<'a, T>> {
    let only_in =
        |these: &'a BTreeMap<String, T>, those: &BTreeMap<String, T>| -> BTreeSet<&'a str> {
            these.keys().filter(|name| !those.contains_key(*name)).map(String::as_str).collect()
        };
    let (mut gone, mut fresh) = (only_in(old, new), only_in(new, old));
    let mut successors = HashMap::new();
    let mut by_stem: HashMap<_, _> = fresh.iter().map(|&name| (stem(name), name)).collect();
    gone.retain(|&name| {
        let Some(successor) = by_stem.remove(&stem(name)) else { return true };
        fresh.remove(successor);
        successors.insert(name, successor);
        false
    });
    if gone.len() * fresh.len() <= MOST_COMPARISONS {
        let pairs = gone.iter().flat_map(|&a| fresh.iter().map(move |&b| (a, b)));
        let mut scored: Vec<_> =
            pairs.filter_map(|(a, b)| Some((score((a, &old[a]), (b, &new[b]))?, a, b))).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, name, successor) in scored {
            if !successors.contains_key(name) && fresh.remove(successor) {
                successors.insert(name, successor);
            }
        }
    }
    let entry = |name: &str| new.get_key_value(name).map(|(name, it)| (name.as_str(), it));
    let paired = old.iter().map(|(name, it)| {
        (Some((name.as_str(), it)), entry(successors.get(name.as_str()).unwrap_or(&name.as_str())))
    });
    paired.chain(fresh.iter().map(|name| (None, entry(name)))).collect()
}
