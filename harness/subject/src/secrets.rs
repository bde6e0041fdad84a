//! Finds a case's credentials wherever they turn up, plain or encoded, and keeps them out of its
//! record.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use base64::prelude::{BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD, Engine};
use byoo_contract::SecretValue;
use parking_lot::RwLock;

/// Fields that name an account or a host, and prove nothing.
const PUBLIC_FIELDS: [&str; 6] =
    ["instanceId", "applicationId", "liveEndpoint", "collectorId", "clientCert", "caFile"];
/// A shorter secret, such as `true`, turns up by chance.
const SHORTEST_SEARCHED: usize = 10;

/// A case's credentials. Clones share them.
#[derive(Debug, Clone, Default)]
pub struct Secrets(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    forms: RwLock<Forms>,
    was_printed: AtomicBool,
}

#[derive(Debug, Default)]
struct Forms {
    /// Each form in which a credential could show, with the endpoints that it belongs to.
    owners: BTreeMap<String, BTreeSet<String>>,
    /// The credentials that are too short to search for. They are still redacted.
    short: BTreeSet<String>,
    searcher: OnceLock<Option<AhoCorasick>>,
}

impl Secrets {
    /// Adds a credential that no request may hold.
    pub fn add(&self, secret: &SecretValue) {
        self.insert(secret, None);
    }

    /// Adds the credential of the endpoint named `owner`.
    pub fn add_of(&self, owner: &str, secret: &SecretValue) {
        self.insert(secret, Some(owner));
    }

    fn insert(&self, secret: &SecretValue, owner: Option<&str>) {
        let values: Vec<&String> = match secret {
            SecretValue::Text(text) => vec![text],
            SecretValue::Fields(fields) => {
                let private = fields.iter().filter(|field| !PUBLIC_FIELDS.contains(&&**field.0));
                private.map(|(_, value)| value).collect()
            }
        };
        let forms = &mut *self.0.forms.write();
        // A key in PEM is printed with its line ends escaped, so each line is searched for alone.
        let lines = values.iter().flat_map(|value| value.lines()).map(str::trim);
        for line in lines.filter(|line| !line.is_empty() && !line.starts_with("-----")) {
            if line.len() < SHORTEST_SEARCHED {
                forms.short.insert(line.into());
                continue;
            }
            for form in encodings(line) {
                forms.owners.entry(form).or_default().extend(owner.map(String::from));
            }
        }
        forms.searcher.take();
    }

    /// Whether `text` holds a credential.
    pub fn appear_in(&self, text: impl AsRef<[u8]>) -> bool {
        self.leak_in(text.as_ref(), "", |_| false)
    }

    /// The same, but the credential of the endpoint `owner` may start where `is_allowed` says.
    pub fn leak_in(&self, text: &[u8], owner: &str, is_allowed: impl Fn(usize) -> bool) -> bool {
        let forms = self.0.forms.read();
        let is_own = |form: &[u8]| {
            let owners = str::from_utf8(form).ok().and_then(|form| forms.owners.get(form));
            owners.is_some_and(|owners| owners.contains(owner))
        };
        // Without a searcher nothing could be ruled out.
        forms.searcher().is_none_or(|searcher| {
            let mut found = searcher.find_iter(text);
            found.any(|found| !(is_allowed(found.start()) && is_own(&text[found.range()])))
        })
    }

    /// Looks for credentials in a part of a process's output, and says how much of that part must
    /// be repeated before the next, so that none is missed at the seam.
    pub(crate) fn watch_output(&self, output: &[u8]) -> usize {
        if self.appear_in(output) {
            self.0.was_printed.store(true, Ordering::Relaxed);
        }
        self.0.forms.read().searcher().map_or(0, AhoCorasick::max_pattern_len)
    }

    /// Whether any process of the pod has printed a credential.
    pub fn were_printed(&self) -> bool {
        self.0.was_printed.load(Ordering::Relaxed)
    }

    /// Whether some credential is too short to be searched for.
    pub fn has_short_one(&self) -> bool {
        !self.0.forms.read().short.is_empty()
    }

    /// `text` without them.
    pub fn redact(&self, text: &str) -> String {
        const MARK: &str = "[redacted]";
        let forms = self.0.forms.read();
        let Some(searcher) = forms.searcher() else { return MARK.into() };
        let text = searcher.replace_all(text, &vec![MARK; forms.owners.len()]);
        forms.short.iter().rev().fold(text, |text, secret| text.replace(secret, MARK))
    }
}

impl Forms {
    fn searcher(&self) -> Option<&AhoCorasick> {
        let build = || {
            let mut builder = AhoCorasick::builder();
            // A DFA would take longer to build than most cases take to search.
            builder.kind(Some(AhoCorasickKind::ContiguousNFA));
            builder.match_kind(MatchKind::LeftmostLongest).build(self.owners.keys()).ok()
        };
        self.searcher.get_or_init(build).as_ref()
    }
}

/// The ways in which programs write `secret` into a log, a URL, a header or a body.
fn encodings(secret: &str) -> Vec<String> {
    let json = serde_json::Value::from(secret).to_string();
    let json = &json[1..json.len() - 1];
    let go_json = json.replace('&', r"\u0026").replace('<', r"\u003c").replace('>', r"\u003e");
    let in_query: String = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
    let mut forms = vec![
        secret.into(),
        secret.to_lowercase(),
        secret.to_uppercase(),
        json.into(),
        go_json,
        in_query.replace('+', "%20"),
        in_query,
        hex::encode(secret),
        hex::encode_upper(secret),
    ];
    // Within a longer base64 text it can start at any of three offsets. Whole groups of three
    // bytes encode the same whatever stands around them.
    for skipped in 0..3 {
        let rest = &secret.as_bytes()[skipped..];
        let groups = &rest[..rest.len() / 3 * 3];
        forms
            .extend([BASE64_STANDARD_NO_PAD.encode(groups), BASE64_URL_SAFE_NO_PAD.encode(groups)]);
    }
    forms
}

#[cfg(test)]
mod tests {
    use base64::prelude::BASE64_STANDARD;

    use super::*;

    const TOKEN: &str = "Ab/c+d&e f?0123456789~";

    fn secrets() -> Secrets {
        let secrets = Secrets::default();
        secrets.add_of("hec", &SecretValue::Text(TOKEN.into()));
        secrets
    }

    #[test]
    fn a_credential_is_found_and_redacted_however_it_is_encoded() {
        let base64 = ["", "u", "u:"].map(|user| BASE64_STANDARD.encode(format!("{user}{TOKEN}!")));
        let others = [
            format!("token={TOKEN}"),
            TOKEN.to_lowercase(),
            hex::encode(TOKEN),
            "?key=Ab%2Fc%2Bd%26e+f%3F0123456789%7E".into(),
            r#"{"key":"Ab/c+d\u0026e f?0123456789~"}"#.into(),
        ];
        for text in base64.iter().chain(&others) {
            assert!(secrets().appear_in(text), "{text}");
            assert!(secrets().redact(text).contains("[redacted]"), "{text}");
        }
        assert!(!secrets().appear_in(&TOKEN[1..]));
    }

    #[test]
    fn only_its_own_endpoint_may_be_shown_a_credential() {
        assert!(!secrets().leak_in(TOKEN.as_bytes(), "hec", |_| true));
        assert!(secrets().leak_in(TOKEN.as_bytes(), "hec", |_| false));
        assert!(secrets().leak_in(TOKEN.as_bytes(), "otlp", |_| true));
    }
}
