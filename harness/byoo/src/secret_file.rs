//! Files that hold credentials.

use std::fs::DirBuilder;
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use byoo_contract::SecretValue;
use byoo_input::{Diagnostic, Source};
use serde_json::Value;

/// A secret as people write it: a JSON object if it starts with `{`, and otherwise a token,
/// bare or as a JSON string.
pub fn parse(source: &Source) -> Result<Value, Diagnostic> {
    match source.text().trim() {
        // A syntax error gives a position and none of the content.
        object if object.starts_with('{') => serde_json::from_str(object).map_err(|why| {
            Diagnostic::new(format!(
                "{} starts with `{{` but is no JSON object: {why}",
                source.name()
            ))
        }),
        token => Ok(serde_json::from_str(token).map_or_else(|_| token.into(), Value::String)),
    }
}

/// Reads a token, or an object of strings.
pub fn read(path: &Path) -> Result<SecretValue, Diagnostic> {
    let source = Source::read(path, Source::YAML_LIMIT)?;
    let refusal = |_| Diagnostic::new(format!("{} is not a JSON object of strings", source.name()));
    serde_json::from_value(parse(&source)?).map_err(refusal)
}

/// Writes what [`read`] reads.
pub fn write(path: &Path, secret: &SecretValue) -> io::Result<()> {
    replace(
        path,
        &secret.text().map_or_else(|| format!("{:#}", serde_json::json!(secret)), String::from),
    )
}

/// Replaces the file at once with one that only its owner can read, making its folder.
pub fn replace(path: &Path, content: &str) -> io::Result<()> {
    let write = || -> io::Result<()> {
        let folder = std::path::absolute(path)?.with_file_name("");
        DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(content.as_bytes())?;
        file.persist(path)?;
        Ok(())
    };
    write().map_err(|error| {
        io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display()))
    })
}
