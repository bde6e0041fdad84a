//! Text on its way in, and kept from being read as configuration on its way out.
//!
//! A Collector expands `${…}` in every string, again in whatever an expansion yields, and parses
//! the value of a lone `${…}` as YAML.

use base64::prelude::{BASE64_STANDARD, Engine};

/// `text` in the form that expands back to exactly `text`.
pub(crate) fn literal(text: &str) -> String {
    text.replace('$', "$$")
}

/// Whether `${env:NAME}` yields this value as the same string, rather than a number or a date.
pub(crate) fn survives_expansion(value: &str) -> bool {
    let word = value.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c));
    let lowercase = value.to_ascii_lowercase();
    match value.chars().next() {
        Some('a'..='z' | 'A'..='Z') => word && !["true", "false", "null"].contains(&&*lowercase),
        Some('0'..='9') => {
            let not_a_digit = |c: char| ('g'..='z').contains(&c) && !"ox".contains(c);
            word && (lowercase.contains(not_a_digit) || value.matches('-').count() > 2)
        }
        _ => false,
    }
}

/// `text` without the byte order mark that some editors add.
pub(crate) fn without_bom(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}

/// Decodes base64 text, which `base64` wraps into lines.
pub(crate) fn decode_base64(text: &str) -> Result<String, String> {
    let joined: String = text.split_whitespace().collect();
    let bytes = BASE64_STANDARD.decode(joined).map_err(|error| format!("not base64: {error}"))?;
    String::from_utf8(bytes).map_err(|_| "not base64 of UTF-8 text".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_survive_expansion_and_yaml_values_do_not() {
        for value in ["fake-id", "0-sr-1", "12345678-1234-1234-1234-123456789012"] {
            assert!(survives_expansion(value), "{value}");
        }
        for value in ["", "0123", "1e3", "0x1F", "True", "2027-01-02", "a: b", "a${env:B}", "~"] {
            assert!(!survives_expansion(value), "{value}");
        }
    }
}
