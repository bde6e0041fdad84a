//! Saves a failed check's request, and writes the `curl` line that sends it again.

use std::io;
use std::path::Path;

use byoo_wire::compression::Coding;
use http::Method;

use crate::credential::STAND_IN_KEY;
use crate::request::Request;
use crate::target::shown;

/// Writes the body to `file` and gives the command. Credentials are shell variables in it.
pub fn save(request: &Request, file: &Path) -> io::Result<String> {
    let Request { client, url, payload, body, has_wrong_secret } = request;
    let variable = |name| format!("$BYOO_{}{name}", if *has_wrong_secret { "WRONG_" } else { "" });
    let path = quoted(&file.to_string_lossy());
    file.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    // Azure's key is in the body, so the command puts it there and then compresses.
    let is_keyed = client.has_key_in_body();
    std::fs::write(file, if is_keyed { &payload.body[..] } else { body })?;

    let mut words = Vec::new();
    if is_keyed {
        let key = if client.has_secret { variable("SECRET") } else { String::new() };
        words.push(format!("sed \"s/{STAND_IN_KEY}/{key}/g\" {path} |"));
        words.extend((payload.coding == Coding::Gzip).then(|| "gzip |".into()));
        words.extend(payload.is_corrupt.then(|| "head -c 30 |".into()));
    }
    words.push("curl -i".into());
    let mut headers = client.content_headers(payload);
    if client.is_grpc() {
        words.push(
            if url.scheme() == "https" { "--http2" } else { "--http2-prior-knowledge" }.into(),
        );
        headers.insert("te", http::HeaderValue::from_static("trailers"));
    }
    for (name, value) in &headers {
        words.push(format!(
            "-H {}",
            quoted(&format!("{name}: {}", value.to_str().unwrap_or_default()))
        ));
    }
    for (name, value) in &client.credentials {
        let schemes = ["Basic ", "Bearer ", "Splunk "].into_iter();
        let scheme: String =
            schemes.filter(|scheme| value.as_bytes().starts_with(scheme.as_bytes())).collect();
        words.push(format!("-H \"{name}: {scheme}{}\"", variable("SECRET")));
    }
    if client.has_identity {
        words.push(format!("--cert \"{}\" --key \"{}\"", variable("CERT"), variable("KEY")));
    }
    words.extend(client.has_own_roots.then(|| "--cacert \"$BYOO_CA\"".into()));
    if payload.method == Method::POST {
        words.push(format!("--data-binary @{}", if is_keyed { "-" } else { &path }));
    }
    let holds_secret = shown(url.as_str()) != url.as_str();
    words.push(if holds_secret { "\"$BYOO_URL\"".into() } else { quoted(url.as_str()) });
    Ok(words.join(" "))
}

fn quoted(text: &str) -> String {
    shlex::try_quote(text).unwrap_or_default().into_owned()
}
