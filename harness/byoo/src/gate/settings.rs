//! Compares the settings that the two sides run with, defaults included.

mod effective;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use byoo_record::Verdict;
use byoo_runner::CaseResult;
use serde_json::Value;

use self::effective::{Component, Effective, is_unset, last_key};
use super::accept::Accepted;
use super::record::{GateRecord, Part, SettingChange};

/// A setting with one of these in its path bears on delivery.
const WATCHED: [&str; 12] = [
    "retry", "queue", "timeout", "batch", "limit", "compress", "tls", "insecure", "max_", "min_",
    "_size", ".wal",
];
/// No setting of these servers does.
const CARRY_NO_TELEMETRY: [&str; 4] =
    ["extensions.health", "extensions.pprof", "extensions.zpages", ".api_server."];
const UNSET: &str = "unset";

/// The differences in the cases so far.
#[derive(Debug, Default)]
pub struct Settings {
    /// By path, old value and new value.
    changes: BTreeMap<[String; 3], SettingChange>,
    /// The settings whose defaults are not printed.
    unprinted: BTreeSet<String>,
    /// Why each side's settings could not be read, if they could not.
    errors: [Option<String>; 2],
    compared: usize,
}

impl Settings {
    /// Enters one run on each side, if the subjects were asked for their settings.
    pub fn add(&mut self, results: &[CaseResult; 2]) {
        let sides = [0, 1].map(|side| {
            let history = &results[side].history;
            let pod = history.pod.as_ref()?;
            let printed = pod.validation.settings.as_ref()?;
            let printed = printed
                .as_ref()
                .inspect_err(|why| self.errors[side] = Some(history.secrets.redact(why)));
            Some(Effective::new(printed.ok()?, &pod.rendered, &history.secrets))
        });
        if let [Some(old), Some(new)] = sides {
            self.compare(old, new);
        }
    }

    fn compare(&mut self, old: Effective, new: Effective) {
        self.compared += 1;
        self.unprinted.extend(old.unprinted.into_iter().chain(new.unprinted));
        let (mut gone, mut fresh) = (old.components, new.components);
        // A component is paired by its name if it can be, and otherwise by its type.
        for by_name in [true, false] {
            gone.retain(|old| {
                let is_same =
                    |new: &Component| new.kind == old.kind && (new.name == old.name || !by_name);
                let Some(position) = fresh.iter().position(is_same) else { return true };
                self.compare_component(old, &fresh.remove(position));
                false
            });
        }
        for (components, [from, to]) in [(gone, ["set", UNSET]), (fresh, [UNSET, "set"])] {
            for Component { kind, .. } in components {
                // Another type of exporter has other defaults.
                let matters = is_watched(&kind) || kind.starts_with("exporters.") && to == UNSET;
                self.note(kind, [from.into(), to.into()], matters, None);
            }
        }
    }

    fn compare_component(&mut self, old: &Component, new: &Component) {
        let only_in = |these: &Component, those: &Component| -> Vec<String> {
            these.values.keys().filter(|path| !those.values.contains_key(*path)).cloned().collect()
        };
        let (gone, mut fresh) = (only_in(old, new), only_in(new, old));
        for (path, before) in &old.values {
            let successors = (0..fresh.len())
                .filter(|&index| gone.contains(path) && last_key(&fresh[index]) == last_key(path));
            let successor = successors.max_by_key(|&index| new.values[&fresh[index]] == *before);
            let moved_to = successor.map(|index| fresh.remove(index));
            let after = new.values.get(moved_to.as_ref().unwrap_or(path));
            if after.is_some() || !is_copy(path, before, new) {
                self.compare_value(&old.kind, path, [Some(before), after], moved_to);
            }
        }
        for path in fresh.iter().filter(|path| !is_copy(path, &new.values[*path], old)) {
            self.compare_value(&old.kind, path, [None, new.values.get(path)], None);
        }
    }

    fn compare_value(
        &mut self,
        kind: &str,
        path: &str,
        values: [Option<&Value>; 2],
        moved_to: Option<String>,
    ) {
        let [before, after] = values.map(|value| value.filter(|value| !is_unset(value)));
        let is_same = before == after;
        if is_same && (moved_to.is_none() || before.is_none()) {
            return;
        }
        let path = format!("{kind}.{path}");
        let is_pipeline = path.starts_with("service.pipelines.");
        let watched_in = |list: Option<&Value>| -> Vec<_> {
            let ids =
                list.and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
            ids.filter(|id| is_watched(id)).map(str::to_owned).collect()
        };
        let is_watched =
            if is_pipeline { watched_in(before) != watched_in(after) } else { is_watched(&path) };
        // Free text may hold a secret that the subject does not know to be one.
        let show = |value: Option<&Value>| match value {
            None => UNSET.into(),
            Some(Value::String(word)) if effective::is_plain(word, is_watched) => word.clone(),
            Some(value) if is_pipeline || value.is_number() || value.is_boolean() => {
                value.to_string()
            }
            Some(_) => "(text)".into(),
        };
        self.note(path, values.map(show), is_watched && !is_same, moved_to);
    }

    fn note(
        &mut self,
        setting: String,
        [from, to]: [String; 2],
        matters: bool,
        moved_to: Option<String>,
    ) {
        let verdict = if matters { Verdict::Fail } else { Verdict::Pass };
        let key = [setting.clone(), from.clone(), to.clone()];
        let change = SettingChange { setting, from, to, moved_to, verdict, accepted: None };
        let entry = self.changes.entry(key).or_insert(change);
        entry.verdict = entry.verdict.max(verdict);
    }

    /// Whether any case had the settings of both sides.
    pub fn has_compared(&self) -> bool {
        self.compared > 0
    }

    /// Enters the changes in `record`, each with its verdict.
    pub fn judge(&self, accepted: &Accepted, record: &mut GateRecord) {
        record.settings.extend(self.changes.values().cloned().map(|change| {
            match accepted.of_setting(&change) {
                Some(why) => {
                    SettingChange { verdict: Verdict::Pass, accepted: Some(why.clone()), ..change }
                }
                None => change,
            }
        }));
        record.settings.sort_by_key(|change| change.verdict != Verdict::Fail);
        for (side, why) in ["baseline", "candidate"].iter().zip(&self.errors) {
            if let Some(why) = why {
                record.could_not_check(
                    Part::Compatibility,
                    format!("the {side}'s settings are unknown, as `print-config` failed: {why}"),
                );
            }
        }
        if !self.has_compared() && self.errors.iter().all(Option::is_none) {
            record.could_not_check(
                Part::Compatibility,
                "no case had a valid config on both sides, so no settings were compared".into(),
            );
        }
        let unprinted = self
            .unprinted
            .iter()
            .map(|key| format!("the default of `{key}`, which `print-config` does not show"));
        record.not_checked.extend(unprinted);
    }
}

fn is_watched(path: &str) -> bool {
    let has = |words: &[&str]| words.iter().any(|word| path.contains(word));
    has(&WATCHED) && !has(&CARRY_NO_TELEMETRY)
}

/// Whether `other` has the same value at a longer or shorter form of `path`. While a setting is
/// being moved, a release prints it in both places.
fn is_copy(path: &str, value: &Value, other: &Component) -> bool {
    let is_below = |long: &str, short: &str| long.strip_prefix("http.") == Some(short);
    other
        .values
        .iter()
        .any(|(own, same)| same == value && (is_below(path, own) || is_below(own, path)))
}

/// The feature gates that both sides have, with different defaults.
pub fn changed_gates(
    old: Option<BTreeMap<String, bool>>,
    new: Option<BTreeMap<String, bool>>,
) -> Vec<String> {
    let old = old.unwrap_or_default();
    let changed = new.into_iter().flatten().filter(|(id, is_on)| old.get(id) == Some(&!is_on));
    changed.map(|(id, is_on)| format!("{id} is now {}", if is_on { "on" } else { "off" })).collect()
}
