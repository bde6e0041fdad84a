//! Made-up values for the variables and files that a config refers to. The user's real credentials
//! are never read. Each value is the same from run to run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use byoo_input::{Diagnostics, Source};
use serde_json::Value;

use crate::references::{Found, Reference, replace};
use crate::tree::{type_of, visit_scalars};

/// Every pod has this folder for its secret files.
const SECRETS: &str = "${env:ESS_SECRETS_PATH}/";
/// The pod sets these itself.
const POD_VARIABLES: [&str; 2] = ["ESS_SECRETS_PATH", "OTEL_POD_IP"];
const CREDENTIAL_WORDS: [&str; 8] =
    ["auth", "credential", "key", "licen", "passw", "secret", "team", "token"];
/// Settings that take any text.
const FREE_TEXT: [&str; 14] = [
    "const_labels",
    "env",
    "external_labels",
    "hostname",
    "index",
    "job_name",
    "labels",
    "namespace",
    "new_value",
    "region",
    "resource",
    "source",
    "sourcetype",
    "value",
];

/// What a file of the run holds in place of one of the user's.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum StandIn {
    /// The certificate of the run's authority.
    Authority,
    /// A certificate from that authority.
    Certificate,
    /// Its private key.
    Key,
    /// This text.
    Text(String),
}

/// Whether the name of a header, setting or variable suggests that it holds a credential.
pub fn names_a_credential(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    CREDENTIAL_WORDS.iter().any(|word| name.contains(word))
}

/// The variables and files that a config is run with.
#[derive(Default)]
pub struct StandIns {
    pub variables: BTreeMap<String, String>,
    pub files: BTreeMap<String, StandIn>,
    /// The made-up credentials.
    pub credentials: BTreeSet<String>,
    /// The other references that got a made-up value, or none.
    pub guessed: BTreeSet<String>,
    /// What the user's files are called in the run.
    names: BTreeMap<String, String>,
}

impl StandIns {
    pub fn new(variables: BTreeMap<String, String>) -> Self {
        Self { variables, ..Self::default() }
    }

    /// Gives each reference in `tree` a value. Files that hold a part of the config, and no
    /// credential, are read from `folder`.
    pub fn supply(&mut self, tree: &mut Value, folder: &Path) -> Result<(), Diagnostics> {
        let mut mistake = None;
        visit_scalars(tree, &mut |path, value| {
            if let Err(error) = include(path, value, folder) {
                mistake = Some(error);
            }
        });
        name_files_for_inline_pem(tree);
        visit_scalars(tree, &mut |path, value| {
            let Value::String(text) = value else { return };
            *text = match file_setting(path, text) {
                Some(content) => self.file(text, content),
                None => replace(text, |found| self.supply_one(path, &found)),
            };
        });
        mistake.map_or(Ok(()), Err)
    }

    /// The text to put in place of a reference, if it cannot stay.
    fn supply_one(&mut self, path: &[String], found: &Found) -> Option<String> {
        match found.reference {
            Reference::Variable { name, default } => {
                let is_set = self.variables.contains_key(name) || POD_VARIABLES.contains(&name);
                // An empty default says that the variable is optional, and not what it would hold.
                if !is_set && default.is_none_or(|text| text.is_empty() && is_credential(path)) {
                    let value = self.invent(path, found, name)?;
                    self.variables.insert(name.into(), value);
                }
                None
            }
            Reference::File(file) => {
                let value = self.invent(path, found, file).unwrap_or_default();
                Some(format!("${{file:{}}}", self.file(file, StandIn::Text(value))))
            }
            Reference::Provided if is_credential(path) => self.invent(path, found, &path.join(".")),
            Reference::Provided | Reference::Other => None,
        }
    }

    /// The path of the run's file that stands for `original`.
    fn file(&mut self, original: &str, content: StandIn) -> String {
        if let StandIn::Text(text) = &content
            && *text == token(original)
        {
            self.credentials.insert(text.clone());
        }
        // One file may hold both a certificate and its key.
        let role = format!("{original} {:?}", std::mem::discriminant(&content));
        let next = format!("stand-in-{}", self.names.len() + 1);
        let name = self.names.entry(role).or_insert(next);
        self.files.entry(name.clone()).or_insert(content);
        format!("{SECRETS}{name}")
    }

    /// A value that suits the place of the reference `name`.
    fn invent(&mut self, path: &[String], found: &Found, name: &str) -> Option<String> {
        let key = path.last().map_or("", String::as_str);
        let word: String = name.chars().map(label_letter).take(50).collect();
        let word = word.trim_matches('-');
        if key == "connection_string" || name.ends_with("CONNECTION_STRING") {
            let key = token(name);
            let key = [&key[..8], &key[8..12], &key[12..16], &key[16..20], &key[20..]].join("-");
            self.credentials.insert(key.clone());
            return Some(format!(
                "InstrumentationKey={key};IngestionEndpoint=https://{word}.test/"
            ));
        }
        if is_credential(path) || names_a_credential(name) && !is_address(key) {
            self.credentials.insert(token(name));
            return Some(token(name));
        }
        let value = if is_address(key) {
            Some(address(path, found, word))
        } else if key == "limit_mib" {
            Some("512".into())
        } else {
            let is_text =
                is_header(path) || path.iter().rev().take(2).any(|key| FREE_TEXT.contains(&&**key));
            (is_text || !found.is_whole_value() || key == "directory").then(|| word.to_owned())
        };
        // Where the collector listens is the pod's business, and no guess.
        if value.as_deref() != Some("0.0.0.0") {
            self.guessed.insert(name.into());
        }
        value
    }

    /// `tree` as the collector will read it, as far as that is known.
    pub fn resolve(&self, tree: &Value) -> Value {
        let mut resolved = tree.clone();
        visit_scalars(&mut resolved, &mut |_, value| {
            if let Value::String(text) = value {
                *text = self.expand(text).replace("$$", "$");
            }
        });
        resolved
    }

    fn expand(&self, text: &str) -> String {
        replace(text, |found| match found.reference {
            Reference::Variable { name, .. } if POD_VARIABLES.contains(&name) => None,
            Reference::Variable { name, default } => Some(
                self.variables.get(name).map(String::as_str).or(default).unwrap_or_default().into(),
            ),
            Reference::File(path) => self.text_of(path),
            Reference::Provided | Reference::Other => None,
        })
    }

    /// What the run's file at `path` holds.
    pub fn text_of(&self, path: &str) -> Option<String> {
        match self.files.get(path.strip_prefix(SECRETS)?)? {
            StandIn::Text(text) => Some(text.clone()),
            StandIn::Authority | StandIn::Certificate | StandIn::Key => None,
        }
    }
}

/// Puts the content of the files that `value` refers to in its place, but for credentials.
fn include(path: &[String], value: &mut Value, folder: &Path) -> Result<(), Diagnostics> {
    let Some(text) = value.as_str().filter(|_| !is_credential(path) && !is_header(path)) else {
        return Ok(());
    };
    let mut whole = None;
    let included = replace(text, |found| {
        let Reference::File(file) = found.reference else { return None };
        let is_pem = path.last().is_some_and(|key| key.ends_with("_pem"));
        // The Collector looks in its working folder, which is mostly the config's.
        let places = [folder.join(file), file.into()];
        let mut places = places.iter().filter(|_| !is_pem && !names_a_credential(file));
        let source = places.find_map(|place| Source::read(place, Source::YAML_LIMIT).ok())?;
        whole = found.is_whole_value().then(|| source.clone());
        Some(source.text().into())
    });
    *value = whole.map_or(Ok(included.into()), |source| byoo_input::parse(&source))?;
    Ok(())
}

/// The run's certificates do not exist yet when the config is read, so they go in files.
fn name_files_for_inline_pem(tree: &mut Value) {
    let Value::Object(settings) = tree else { return };
    for name in ["ca", "cert", "key"] {
        if settings.shift_remove(&format!("{name}_pem")).is_some() {
            settings.insert(format!("{name}_file"), name.into());
        }
    }
    settings.values_mut().for_each(name_files_for_inline_pem);
}

/// What the file holds that the setting at `path` names, if that is a credential or a certificate.
fn file_setting(path: &[String], file: &str) -> Option<StandIn> {
    match path.last().filter(|_| !file.is_empty())?.as_str() {
        "ca_file" | "client_ca_file" => Some(StandIn::Authority),
        "file" if path.iter().any(|key| key == "htpasswd") => Some(StandIn::Text(String::new())),
        "cert_file" => Some(StandIn::Certificate),
        "key_file" => Some(StandIn::Key),
        "filename" if path.get(1).is_some_and(|id| type_of(id) == "bearertokenauth") => {
            Some(StandIn::Text(token(file)))
        }
        key => (key.ends_with("_file") && (names_a_credential(key) || key == "username_file"))
            .then(|| StandIn::Text(token(file))),
    }
}

fn is_credential(path: &[String]) -> bool {
    let [section, .., key] = path else { return false };
    // A processor's `key` is an attribute's.
    section != "processors"
        && section != "connectors"
        && (names_a_credential(key) || key == "username")
        && !is_address(key)
        && key != "authenticator"
}

fn is_header(path: &[String]) -> bool {
    path.iter().any(|key| key == "headers")
}

fn is_address(key: &str) -> bool {
    key.ends_with("endpoint")
        || key.ends_with("url")
        || ["host", "port", "site", "targets"].contains(&key)
}

/// The part of an address that a reference stands for.
fn address(path: &[String], found: &Found, word: &str) -> String {
    let Found { before, after, .. } = *found;
    let key = path.last().map_or("", String::as_str);
    let exporter = path.get(1).filter(|_| path[0] == "exporters").map(|id| type_of(id));
    let is_remote = exporter.is_some_and(|kind| kind != "prometheus")
        || key.ends_with("url")
        || key == "targets" && !word.ends_with("pod-ip");
    let port = match exporter {
        Some("otlphttp" | "otlp_http") => 4318,
        Some(_) => 4317,
        None if path.iter().any(|key| key == "grpc") => 4317,
        None if path.iter().any(|key| key == "http") && path[0] == "receivers" => 4318,
        None => 20_000 + hash(word, 0) % 10_000,
    };
    let host = if is_remote { format!("{word}.test") } else { "0.0.0.0".into() };
    if key == "port" || before.ends_with(':') {
        return port.to_string();
    } else if before.ends_with("://")
        || after.starts_with(':') && !after.starts_with("://")
        || ["host", "site"].contains(&key)
    {
        return host;
    } else if !before.is_empty() || after.starts_with('.') {
        return word.into();
    } else if after.starts_with("://") {
        return "https".into();
    }
    match exporter {
        Some("otlp" | "otlp_grpc" | "prometheus") | None if after.is_empty() => {
            format!("{host}:{port}")
        }
        _ => format!("https://{host}"),
    }
}

fn label_letter(letter: char) -> char {
    if letter.is_ascii_alphanumeric() { letter.to_ascii_lowercase() } else { '-' }
}

/// 32 hexadecimal digits, which every exporter takes for a key. It starts with a letter, so that
/// YAML does not read a number.
fn token(name: &str) -> String {
    format!("f{:015x}{:016x}", hash(name, 1) >> 4, hash(name, 2))
}

fn hash(text: &str, round: u8) -> u64 {
    let mix = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    [round].into_iter().chain(text.bytes()).fold(0xcbf2_9ce4_8422_2325, mix)
}
