//! Kinds of setting that several components have: URLs, headers and lists of pairs.

use http::{HeaderMap, HeaderName, HeaderValue};
use indexmap::IndexMap;
use serde::Deserialize;
use url::Url;

use super::{ConfigError, Node};

/// Reads the setting `key` as an `http` or `https` URL.
pub fn http_url(key: &str, text: &str) -> Result<Url, ConfigError> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| ConfigError::at(key, "expected an http or https URL"))
}

/// Reads the setting `key` as a header value that is never printed.
pub fn secret_header(key: &str, text: &str) -> Result<HeaderValue, ConfigError> {
    let mut value = HeaderValue::from_str(text).map_err(|_| {
        ConfigError::at(key, "a header cannot hold a line break or other control character")
    })?;
    value.set_sensitive(true);
    Ok(value)
}

/// Removes `headers` from `node` and reads it.
pub(crate) fn take_headers(node: &mut Node) -> Result<HeaderMap, ConfigError> {
    let Pairs(pairs) = Pairs::take(node, "headers")?;
    let header = |(name, value): (String, String)| {
        let value = secret_header(&name, &value)?;
        Ok((HeaderName::try_from(&name).map_err(|error| ConfigError::at(&name, error))?, value))
    };
    let headers: Result<_, ConfigError> = pairs.into_iter().map(header).collect();
    headers.map_err(|error| error.within("headers"))
}

/// A list of pairs, which the Collector takes as a map or as `name` and `value` entries.
pub(crate) struct Pairs(pub Vec<(String, String)>);

impl Pairs {
    /// Removes `key` from `node` and reads it.
    pub fn take(node: &mut Node, key: &str) -> Result<Self, ConfigError> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Pair {
            name: String,
            #[serde(default)]
            value: String,
        }
        let pairs = match node.take(key).unwrap_or_default() {
            list @ Node::List(_) => list
                .read::<Vec<Pair>>()
                .map(|pairs| pairs.into_iter().map(|pair| (pair.name, pair.value)).collect()),
            map => map.read::<IndexMap<String, String>>().map(Vec::from_iter),
        };
        pairs.map(Self).map_err(|error| error.within(key))
    }
}
