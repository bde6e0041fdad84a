//! Compares a reply with what a scenario says of it.

use byoo_ledger::clip;
use byoo_record::{Finding, Outcome};
use byoo_scenario::Call;
use byoo_subject::Secrets;
use serde_json::Value;

use crate::history::Reply;

pub fn judge(call: &Call, reply: &Reply, secrets: &Secrets) -> Vec<Finding> {
    let (mut found, json) = (mismatches(call, reply), reply.json());
    let unsaved = call.save.values().filter(|pointer| json.pointer(pointer).is_none());
    found.extend(unsaved.map(|pointer| format!("{pointer}: nothing to save")));
    if reply.issued_key(call).is_none() && secrets.appear_in(&reply.text) {
        found.push("the reply holds a credential".into());
    }
    let finding = |(method, path)| Finding {
        example: Some(clip(&secrets.redact(&reply.text))),
        ..Finding::new(Outcome::WrongReply, format!("{method} {path}: {}", found.join("; ")))
    };
    call.requests().into_iter().filter(|_| !found.is_empty()).map(finding).collect()
}

/// Each way in which `reply` differs from what `call` expects.
pub fn mismatches(call: &Call, reply: &Reply) -> Vec<String> {
    if !call.status.map_or(reply.status.is_success(), |status| reply.status == status) {
        let expected = call.status.map_or("a success".into(), |status| status.to_string());
        return vec![format!("expected {expected}, got {}", reply.status)];
    }
    let mut found = Vec::new();
    if let Some(expected) = &call.reply {
        compare("reply", expected, Some(&reply.json()), &mut found);
    }
    let missing = call.contains.iter().filter(|text| !reply.text.contains(*text));
    found.extend(missing.map(|text| format!("`{text}` is missing")));
    let present = call.lacks.iter().filter(|text| reply.text.contains(*text));
    found.extend(present.map(|text| format!("`{text}` is there")));
    found
}

fn compare(path: &str, expected: &Value, actual: Option<&Value>, found: &mut Vec<String>) {
    match (expected, actual) {
        (Value::Null, None) => {}
        (Value::Object(expected), Some(Value::Object(actual))) => {
            for (key, value) in expected {
                compare(&format!("{path}.{key}"), value, actual.get(key), found);
            }
        }
        (Value::Array(expected), Some(Value::Array(actual))) if expected.len() == actual.len() => {
            for (index, (expected, actual)) in expected.iter().zip(actual).enumerate() {
                compare(&format!("{path}[{index}]"), expected, Some(actual), found);
            }
        }
        (Value::Array(expected), Some(Value::Array(actual))) => {
            found.push(format!(
                "{path}: expected {} elements, got {}",
                expected.len(),
                actual.len()
            ));
        }
        (_, Some(actual)) if expected == actual && !expected.is_null() => {}
        (_, actual) => {
            let shown = |json: Option<&Value>| json.map_or("nothing".into(), Value::to_string);
            found.push(format!(
                "{path}: expected {}, got {}",
                shown(Some(expected).filter(|json| !json.is_null())),
                shown(actual)
            ));
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn mismatches(call: &Call, status: u16) -> Vec<String> {
        let text = r#"{"task": {"id": 7, "tags": ["a", "b"], "error": null}}"#;
        super::mismatches(call, &Reply { status: status.try_into().unwrap(), text: text.into() })
    }

    fn of_task(task: &Value) -> Vec<String> {
        mismatches(&Call { reply: Some(json!({ "task": task })), ..Call::default() }, 200)
    }

    #[test]
    fn an_object_may_have_more_keys_but_a_list_no_more_elements() {
        assert_eq!(of_task(&json!({ "tags": ["a", "b"], "secret": null })), [""; 0]);
        assert_eq!(
            of_task(&json!({ "tags": ["a"] })),
            ["reply.task.tags: expected 1 elements, got 2"]
        );
        assert_eq!(
            of_task(&json!({ "tags": ["a", "c"] })),
            [r#"reply.task.tags[1]: expected "c", got "b""#]
        );
        assert_eq!(of_task(&json!({ "id": "7" })), [r#"reply.task.id: expected "7", got 7"#]);
    }

    #[test]
    fn absence_is_checked_both_ways() {
        assert_eq!(
            of_task(&json!({ "error": null })),
            ["reply.task.error: expected nothing, got null"]
        );
        assert_eq!(of_task(&json!({ "health": { "error": null } })).len(), 1);
    }

    #[test]
    fn status_and_text_are_checked() {
        assert_eq!(mismatches(&Call::default(), 404), ["expected a success, got 404 Not Found"]);
        assert_eq!(mismatches(&Call { status: Some(400), ..Call::default() }, 200).len(), 1);
        let texts =
            Call { contains: vec!["zebra".into()], lacks: vec!["tags".into()], ..Call::default() };
        assert_eq!(mismatches(&texts, 200), ["`zebra` is missing", "`tags` is there"]);
    }
}
