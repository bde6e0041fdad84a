//! JSON merge patch (RFC 7386), which both `mergeConfig` and `kubectl patch` use.

use serde_json::{Map, Value};

/// Objects merge, null removes a key, and anything else replaces what was there.
pub(crate) fn merge_patch(target: &mut Value, patch: &Value) {
    let Value::Object(changes) = patch else { return target.clone_from(patch) };
    let mut entries = match target.take() {
        Value::Object(entries) => entries,
        _ => Map::new(),
    };
    for (key, change) in changes {
        if change.is_null() {
            entries.shift_remove(key);
        } else {
            merge_patch(entries.entry(key).or_insert(Value::Null), change);
        }
    }
    *target = entries.into();
}
