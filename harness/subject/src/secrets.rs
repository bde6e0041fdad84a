//! Keeps a case's credentials out of its record, and notices when a subject prints one.

use base64::prelude::{BASE64_STANDARD, Engine};
use byoo_contract::SecretValue;

/// Fields that name an account or a host, and prove nothing.
const PUBLIC_FIELDS: [&str; 6] =
    ["instanceId", "applicationId", "liveEndpoint", "collectorId", "clientCert", "caFile"];
/// A shorter secret, such as `true`, turns up in a log by chance.
const SHORTEST_TELLING: usize = 10;

/// Every form in which a case's credentials could show.
#[derive(Debug, Default)]
pub struct Secrets(Vec<String>);

impl Secrets {
    /// Adds a credential.
    pub fn add(&mut self, secret: &SecretValue) {
        let mut values: Vec<String> = match secret {
            SecretValue::Text(text) => vec![text.clone()],
            SecretValue::Fields(fields) => {
                let private =
                    fields.iter().filter(|(key, _)| !PUBLIC_FIELDS.contains(&key.as_str()));
                private.map(|(_, value)| value.clone()).collect()
            }
        };
        if let Some((user, key)) = secret.field("instanceId").zip(secret.field("apiKey")) {
            values.push(BASE64_STANDARD.encode(format!("{user}:{key}")));
        }
        // A key in PEM is printed with its line ends escaped, so each line is a form of its own.
        let lines = values.iter().flat_map(|value| value.lines()).map(str::trim);
        self.0.extend(
            lines.filter(|it| !it.is_empty() && !it.starts_with("-----")).map(String::from),
        );
        self.0.sort_by_key(|form| std::cmp::Reverse(form.len()));
    }

    /// Whether `text` holds a credential.
    pub fn appear_in(&self, text: &str) -> bool {
        self.0.iter().any(|form| form.len() >= SHORTEST_TELLING && text.contains(form))
    }

    /// `text` without them.
    pub fn redact(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, form| text.replace(form, "[redacted]"))
    }
}
