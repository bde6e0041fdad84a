//! Which proxy a request goes through.

use std::net::IpAddr;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::Uri;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};

/// A choice of proxies. The default is none. As in Go, loopback is never proxied.
#[derive(Debug, Clone, Default)]
pub struct Proxies(Option<Arc<Matcher>>);

impl Proxies {
    /// One proxy for every scheme.
    pub fn all(url: &str) -> Self {
        Self(Some(Arc::new(Matcher::builder().all(url.to_owned()).build_lossy())))
    }

    /// What `HTTP_PROXY`, `HTTPS_PROXY` and `NO_PROXY` say, in either letter case.
    pub fn from_env() -> Self {
        let read = |name: &str| {
            let set = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
            set(name).or_else(|| set(&name.to_lowercase())).unwrap_or_default()
        };
        let builder = Matcher::builder().http(read("HTTP_PROXY")).https(read("HTTPS_PROXY"));
        Self(Some(Arc::new(builder.no(read("NO_PROXY")).build_lossy())))
    }

    pub(super) fn intercept(&self, target: &Uri) -> Option<Intercept> {
        let host = target.host()?.trim_matches(['[', ']']);
        if host == "localhost" || host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback()) {
            return None;
        }
        self.0.as_ref()?.intercept(target)
    }

    /// The proxy for `target` as reqwest takes it, with any credentials in the URL.
    pub(super) fn url_for(&self, target: &Uri) -> Option<reqwest::Url> {
        let proxy = self.intercept(target)?;
        let mut url = reqwest::Url::parse(&proxy.uri().to_string()).ok()?;
        if let Some(header) = proxy.basic_auth() {
            let pair = BASE64_STANDARD.decode(header.as_bytes().strip_prefix(b"Basic ")?).ok()?;
            let pair = String::from_utf8(pair).ok()?.replace('%', "%25");
            let (user, password) = pair.split_once(':')?;
            url.set_username(user).and(url.set_password(Some(password))).ok()?;
        }
        Some(url)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loopback_is_never_proxied_and_credentials_are_kept() {
        let proxies = Proxies::all("http://me:p%40ss@127.0.0.1:3128");
        let through = |target: &str| proxies.url_for(&target.parse().unwrap()).map(String::from);
        assert_eq!(through("https://a.test").unwrap(), "http://me:p%40ss@127.0.0.1:3128/");
        for target in ["http://localhost:1", "https://127.8.0.1", "http://[::1]:2"] {
            assert_eq!(through(target), None);
        }
    }
}
