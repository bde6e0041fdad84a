//! Damages items in their OTLP/JSON form, where a field is only a path.

use byoo_contract::Signal;
use byoo_mocks::vendors::Record;
use byoo_mocks::workloads::{Generated, ID_KEY, SERIES_KEY, Traffic};
use byoo_wire::otlp::{Item, decode_items, json};
use serde_json::{Map, Value};

use crate::mutants::{Damage, Mutant};

/// The items of one kind.
pub struct Sample {
    pub ids: Vec<u32>,
    pub size: usize,
    signal: Signal,
    requests: Vec<Value>,
}

impl Sample {
    pub fn new(traffic: &Generated, ids: Vec<u32>) -> Self {
        let requests: Vec<_> =
            ids.iter().map(|&id| Record::Otlp(traffic.item(id)).to_json()).collect();
        Self { size: requests[0].to_string().len(), signal: traffic.signal(), ids, requests }
    }

    /// What `mutant` makes of the items, unless it leaves them as they are.
    pub fn damaged(&self, mutant: &Mutant) -> Option<Vec<Item>> {
        if !self.requests.iter().any(|request| mutant.paths.iter().any(|path| has(request, path))) {
            return None;
        }
        let mut requests = self.requests.clone();
        requests.retain_mut(|request| {
            let mut is_kept = true;
            for path in &mutant.paths {
                visit(request, path, &mut |parent, name| {
                    is_kept &= apply(mutant.damage, parent, name);
                });
            }
            is_kept
        });
        let decode = |request: &Value| {
            let protobuf = json::request_to_protobuf(self.signal, request.to_string().as_bytes());
            decode_items(self.signal, &protobuf.unwrap()).unwrap()
        };
        (requests != self.requests).then(|| requests.iter().flat_map(decode).collect())
    }
}

/// The attribute by which the ledger knows an item. Damage to it would be caught too easily.
fn is_marker(json: &Value) -> bool {
    json["key"] == ID_KEY || json["key"] == SERIES_KEY
}

fn has(json: &Value, path: &str) -> bool {
    match (json, path.split_once('.')) {
        (Value::Array(elements), _) => elements.iter().any(|element| has(element, path)),
        (_, Some((name, rest))) => has(&json[name], rest),
        (_, None) => json.get(path).is_some(),
    }
}

type Fields = Map<String, Value>;

/// Gives `edit` each object that has the field at `path`, and the field's name.
fn visit(json: &mut Value, path: &str, edit: &mut dyn FnMut(&mut Fields, &str)) {
    if is_marker(json) {
        return;
    }
    match (json, path.split_once('.')) {
        (Value::Array(elements), _) => elements.iter_mut().for_each(|one| visit(one, path, edit)),
        (Value::Object(fields), Some((name, rest))) if fields.contains_key(name) => {
            visit(&mut fields[name], rest, edit);
        }
        (Value::Object(fields), None) if fields.contains_key(path) => edit(fields, path),
        _ => {}
    }
}

/// Damages one field, and says whether its item is kept.
fn apply(damage: Damage, parent: &mut Fields, name: &str) -> bool {
    let number = as_double(&parent[name]);
    match (damage, &mut parent[name]) {
        (Damage::DropItem, _) => return false,
        (Damage::DropItemIfNegative, _) => {
            return number.is_none_or(|number| number >= 0.0 || number.is_nan());
        }
        (Damage::DropItemIfZero, _) => return number != Some(0.0),
        (Damage::Clear, Value::Array(elements)) => elements.retain(is_marker),
        (Damage::Clear, _) => drop(parent.remove(name)),
        (Damage::ClearZero, _) if number == Some(0.0) => drop(parent.remove(name)),
        (Damage::Cut, Value::Array(elements)) => {
            let dropped = elements.split_off(elements.len() / 2);
            elements.extend(dropped.into_iter().filter(is_marker));
        }
        (Damage::Limit(most), Value::Array(elements)) => elements.truncate(most),
        (_, Value::Array(elements)) => {
            for element in elements {
                change(damage, name, element);
            }
        }
        (_, field) => change(damage, name, field),
    }
    true
}

fn as_double(json: &Value) -> Option<f64> {
    json.as_f64().or_else(|| json.as_str()?.parse().ok())
}

const DOUBLES: [&str; 9] = [
    "doubleValue",
    "asDouble",
    "sum",
    "min",
    "max",
    "explicitBounds",
    "zeroThreshold",
    "quantile",
    "value",
];
const WIDE_INTEGERS: [&str; 5] = ["intValue", "asInt", "count", "zeroCount", "bucketCounts"];
const ENUMS: [&str; 4] = ["kind", "code", "severityNumber", "aggregationTemporality"];

/// Changes a field that holds one value.
fn change(damage: Damage, name: &str, field: &mut Value) {
    let is_time = name.ends_with("UnixNano");
    if DOUBLES.contains(&name) {
        let Some(number) = field.as_f64() else { return };
        let changed = match damage {
            Damage::Round => number.round(),
            Damage::LoseSign => number.abs(),
            Damage::ToSinglePrecision => f64::from((number as f32).clamp(f32::MIN, f32::MAX)),
            _ => number,
        };
        if changed != number {
            *field = changed.into();
        }
    } else if is_time || WIDE_INTEGERS.contains(&name) {
        let number: i64 = field.as_str().unwrap().parse().unwrap();
        let changed = match damage {
            Damage::Round => number - number % if is_time { 1_000_000_000 } else { 8 },
            Damage::ToMilliseconds => number - number % 1_000_000,
            Damage::To32Bits => i64::from(number as i32),
            Damage::ThroughDouble => (number as f64).min(9e18) as i64,
            Damage::LoseSign => number.saturating_abs(),
            _ => number,
        };
        *field = changed.to_string().into();
    } else if let Value::String(text) = field {
        match damage {
            Damage::Cut if name.ends_with("Id") => {
                text.replace_range(..text.len() / 2, &"0".repeat(text.len() / 2));
            }
            // Four characters of base64 are three bytes.
            Damage::Cut if name == "bytesValue" => text.truncate(4),
            Damage::Cut => drop(text.pop()),
            Damage::Limit(most) => text.truncate(text.floor_char_boundary(most)),
            Damage::Trim => *text = text.trim().into(),
            Damage::ToAscii => text.retain(|c| c.is_ascii()),
            _ => {}
        }
    } else if let Some(number) = field.as_i64()
        && damage == Damage::Round
        && !ENUMS.contains(&name)
    {
        *field = (number - number % 8).into();
    }
}
