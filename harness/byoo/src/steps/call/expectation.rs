//! Compares a reply with what a scenario says of it.

use http::StatusCode;
use serde_json::Value;

pub struct Reply {
    status: StatusCode,
    pub text: String,
    /// Null if the text is not JSON.
    pub json: Value,
}

impl Reply {
    pub async fn to(request: reqwest::RequestBuilder) -> reqwest::Result<Self> {
        let response = request.send().await?;
        Ok(Self::new(response.status(), response.text().await?))
    }

    fn new(status: StatusCode, text: String) -> Self {
        Self { status, json: serde_json::from_str(&text).unwrap_or_default(), text }
    }
}

#[derive(Default)]
pub struct Expectation {
    pub status: Option<u16>,
    pub reply: Option<Value>,
    pub contains: Vec<String>,
    pub lacks: Vec<String>,
}

impl Expectation {
    pub fn mismatches(&self, reply: &Reply) -> Vec<String> {
        if !self.status.map_or(reply.status.is_success(), |it| reply.status == it) {
            let expected = self.status.map_or("a success".into(), |it| it.to_string());
            return vec![format!("expected {expected}, got {}", reply.status)];
        }
        let mut found = Vec::new();
        if let Some(expected) = &self.reply {
            compare("reply", expected, Some(&reply.json), &mut found);
        }
        found.extend(
            self.contains
                .iter()
                .filter(|it| !reply.text.contains(*it))
                .map(|it| format!("`{it}` is missing")),
        );
        found.extend(
            self.lacks
                .iter()
                .filter(|it| reply.text.contains(*it))
                .map(|it| format!("`{it}` is there")),
        );
        found
    }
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
            let shown = |it: Option<&Value>| it.map_or("nothing".into(), Value::to_string);
            found.push(format!(
                "{path}: expected {}, got {}",
                shown(Some(expected).filter(|it| !it.is_null())),
                shown(actual)
            ));
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn mismatches(expectation: &Expectation, status: u16) -> Vec<String> {
        let text = r#"{"task": {"id": 7, "tags": ["a", "b"], "error": null}}"#;
        expectation.mismatches(&Reply::new(StatusCode::from_u16(status).unwrap(), text.into()))
    }

    fn of_task(task: &Value) -> Vec<String> {
        mismatches(
            &Expectation { reply: Some(json!({ "task": task })), ..Expectation::default() },
            200,
        )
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
        assert_eq!(
            mismatches(&Expectation::default(), 404),
            ["expected a success, got 404 Not Found"]
        );
        assert_eq!(
            mismatches(&Expectation { status: Some(400), ..Expectation::default() }, 200).len(),
            1
        );
        let texts = Expectation {
            contains: vec!["zebra".into()],
            lacks: vec!["tags".into()],
            ..Expectation::default()
        };
        assert_eq!(mismatches(&texts, 200), ["`zebra` is missing", "`tags` is there"]);
    }
}
