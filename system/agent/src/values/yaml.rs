//! Reads a real values file, of which only a few keys bear on BYOO.

use byoo_contract::typo::resembles;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::ValuesError;

pub(super) fn read<T: DeserializeOwned + JsonSchema>(text: &str) -> Result<T, ValuesError> {
    let document = ours::<T>(text)?;
    // Most likely the stack's file was given as the operator's, or the other way round.
    if document.as_object().is_some_and(Map::is_empty) && parse(text)? != document {
        return Err(ValuesError::Syntax(
            "none of its keys is one that this kind of values file has".into(),
        ));
    }
    typed(document)
}

/// Skips other components' keys, but not a key that looks like a typo for one of ours.
pub(super) fn ours<T: JsonSchema>(text: &str) -> Result<Value, ValuesError> {
    let mut document = parse(text)?;
    let settings = SchemaSettings::default().with(|generator| generator.inline_subschemas = true);
    keep_ours(
        &mut document,
        settings.into_generator().into_root_schema_for::<T>().as_value(),
        false,
    );
    Ok(document)
}

fn parse(text: &str) -> Result<Value, ValuesError> {
    match serde_saphyr::from_str(text.trim_start_matches('\u{feff}')) {
        Ok(Value::Null) => Ok(Map::new().into()),
        Ok(document) => Ok(document),
        // The snippet in the full message could show an access token.
        Err(error) => Err(ValuesError::Syntax(error.without_snippet().to_string())),
    }
}

pub(super) fn typed<T: DeserializeOwned>(document: Value) -> Result<T, ValuesError> {
    if !document.is_object() {
        return Err(ValuesError::Syntax("expected keys and values".into()));
    }
    serde_path_to_error::deserialize(document)
        .map_err(|error| ValuesError::invalid(&error.path().to_string(), error.inner()))
}

fn keep_ours(document: &mut Value, schema: &Value, all_ours: bool) {
    let (Some(entries), Some(known)) = (document.as_object_mut(), schema["properties"].as_object())
    else {
        return;
    };
    entries.retain(|key, value| {
        let Some(schema) = known.get(key) else {
            return all_ours || is_byoo(key) || known.keys().any(|ours| resembles(key, ours));
        };
        keep_ours(value, schema, all_ours || is_byoo(key));
        // A key with nothing after it keeps its default.
        !value.is_null()
    });
}

fn is_byoo(key: &str) -> bool {
    key.to_lowercase().starts_with("byoo")
}
