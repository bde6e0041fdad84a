//! An account's secrets, and the files through which a collector reads them.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::io::ErrorKind;
use std::path::Path;

use byoo_contract::SecretValue;
use byoo_contract::screening::{PEM_FIELDS, TOKEN_FIELDS, check_name, trim_token};
use serde_json::Value;

use crate::text::{literal, without_bom};
use crate::{Error, files};

/// The longest file name that common file systems take.
const MAX_FILE_NAME: usize = 255;

/// Each endpoint's secret, by the endpoint's name.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Secrets(BTreeMap<String, SecretValue>);

impl Secrets {
    /// Reads an accounts secrets file.
    pub fn read(path: &Path) -> Result<Self, Error> {
        Self::parse(&files::read(path)?)
    }

    /// Reads a JSON object whose values are strings, or objects of strings.
    pub fn parse(json: &str) -> Result<Self, Error> {
        // Reading any value first keeps serde's type errors, which quote their input, out of logs.
        let document = serde_json::from_str(without_bom(json));
        let Value::Object(entries) = document.map_err(|error| Error::Secrets(error.to_string()))?
        else {
            return Err(Error::Secrets("expected a JSON object".into()));
        };
        let read = |(name, value): (String, Value)| match serde_json::from_value(value) {
            Ok(secret) => Ok((name, secret)),
            Err(_) => {
                Err(Error::Secrets(format!("{name:?} must be a string or an object of strings")))
            }
        };
        entries.into_iter().map(read).collect()
    }

    /// The secret of the endpoint called `name`.
    pub fn get(&self, name: &str) -> Option<&SecretValue> {
        self.0.get(name)
    }

    /// Writes each token and each field to a file of its own in `folder`.
    pub fn write(&self, folder: &Path) -> Result<(), Error> {
        self.files().iter().try_for_each(|(file, text)| files::replace(&folder.join(file), text))
    }

    /// Deletes the files of these secrets that `newer` does not have.
    pub fn remove_replaced(&self, newer: &Self, folder: &Path) -> Result<(), Error> {
        let kept = newer.files();
        for file in self.files().keys().filter(|file| !kept.contains_key(*file)) {
            let path = folder.join(file);
            match std::fs::remove_file(&path) {
                Err(cause) if cause.kind() != ErrorKind::NotFound => {
                    return Err(Error::File { path, cause });
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn files(&self) -> BTreeMap<String, String> {
        let mut files = BTreeMap::new();
        // No endpoint can have an invalid name, so nothing refers to such a secret.
        for (name, secret) in self.0.iter().filter(|(name, _)| check_name(name).is_ok()) {
            match secret {
                SecretValue::Text(token) => {
                    files.insert(token_file(name), literal(trim_token(token)));
                }
                // A field can share a file name only with a token, and only if no provider reads
                // that field. The token then has the file.
                SecretValue::Fields(fields) => {
                    for (key, value) in fields {
                        let content = if PEM_FIELDS.contains(&key.as_str()) {
                            without_bom(value).to_owned()
                        } else {
                            literal(trim_token(value))
                        };
                        files.entry(field_file(name, key)).or_insert(content);
                    }
                }
            }
        }
        files.retain(|file, _| file.len() <= MAX_FILE_NAME);
        files
    }
}

impl FromIterator<(String, SecretValue)> for Secrets {
    fn from_iter<I: IntoIterator<Item = (String, SecretValue)>>(secrets: I) -> Self {
        Self(secrets.into_iter().collect())
    }
}

/// The file of a token. One called `a-apiKey` steps aside for the `apiKey` field of `a`.
pub(crate) fn token_file(name: &str) -> String {
    let is_field = |key| PEM_FIELDS.contains(&key) || TOKEN_FIELDS.contains(&key);
    match name.rsplit_once('-') {
        Some((_, key)) if is_field(key) => format!("{name}@token"),
        _ => name.to_owned(),
    }
}

/// The file of a field. Percent-encoding keeps `/` out, and makes the last `-` end the name.
pub(crate) fn field_file(name: &str, key: &str) -> String {
    key.bytes().fold(format!("{name}-"), |mut file, byte| {
        if byte.is_ascii_alphanumeric() || b"_.".contains(&byte) {
            file.push(byte.into());
        } else {
            let _ = write!(file, "%{byte:02X}");
        }
        file
    })
}
