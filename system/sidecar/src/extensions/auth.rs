//! `basicauth` and `bearertokenauth`, as clients use them.

use base64::prelude::{BASE64_STANDARD, Engine};
use http::HeaderName;
use http::header::AUTHORIZATION;
use serde::Deserialize;

use super::Extension;
use crate::config::{ConfigError, Node, read_file, secret_header};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Basic {
    client_auth: Account,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Account {
    username: String,
    #[serde(default)]
    password: String,
}

pub fn basic(settings: &Node) -> Result<Extension, ConfigError> {
    let Account { username, password } = settings.read::<Basic>()?.client_auth;
    ConfigError::unless(!username.contains(':'), "client_auth::username", "it cannot contain `:`")?;
    let value = format!("Basic {}", BASE64_STANDARD.encode(format!("{username}:{password}")));
    Ok(Extension::Credential(AUTHORIZATION, secret_header("client_auth", &value)?))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Bearer {
    header: Option<String>,
    scheme: Option<String>,
    token: Option<String>,
    filename: Option<String>,
}

pub fn bearer(settings: &Node) -> Result<Extension, ConfigError> {
    let Bearer { header, scheme, token, filename } = settings.read()?;
    let token = match filename {
        Some(path) => read_file(path)?.lines().next().map(|line| line.trim().to_owned()),
        None => token,
    };
    let token = token.filter(|token| !token.is_empty());
    let token = token.ok_or_else(|| ConfigError::new("it needs a `token` or a `filename`"))?;
    let value = format!("{} {token}", scheme.as_deref().unwrap_or("Bearer"));
    let name = header.map_or(Ok(AUTHORIZATION), HeaderName::try_from);
    Ok(Extension::Credential(
        name.map_err(|error| ConfigError::at("header", error))?,
        secret_header("token", value.trim_start())?,
    ))
}
