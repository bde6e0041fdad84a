//! A store's query API: where it is, and how to call it.

use byoo_contract::screening::trim_token;
use byoo_contract::{SecretValue, Signal, named_enum};
use byoo_sidecar::exporter::secret_header;
use byoo_subject::Secrets;
use byoo_wire::transport::{Proxies, Tls, Transport};
use bytes::Bytes;
use http::HeaderValue;
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use serde::de::DeserializeOwned;
use url::{Url, form_urlencoded};

use super::reading::MOST_BYTES;
use crate::target::{Target, below, hide_in, http_url, shown};
use crate::{client, credential};

named_enum! {
    /// A kind of query API.
    pub enum QueryApi {
        /// Prometheus, Thanos, Mimir and VictoriaMetrics.
        Prometheus = "prometheus",
        /// Grafana Loki.
        Loki = "loki",
        /// VictoriaLogs.
        VictoriaLogs = "victorialogs",
        /// Splunk's search API.
        Splunk = "splunk",
        /// Jaeger's query service.
        Jaeger = "jaeger",
    }
}

impl QueryApi {
    /// The signal that it reads.
    pub fn signal(self) -> Signal {
        match self {
            Self::Prometheus => Signal::Metrics,
            Self::Loki | Self::VictoriaLogs | Self::Splunk => Signal::Logs,
            Self::Jaeger => Signal::Traces,
        }
    }

    fn path(self) -> &'static str {
        match self {
            Self::Prometheus => "/api/v1/query",
            Self::Loki => "/loki/api/v1/query_range",
            Self::VictoriaLogs => "/select/logsql/query",
            Self::Splunk => "/services/search/v2/jobs/export",
            Self::Jaeger => "/api/traces",
        }
    }
}

/// A query API, with credentials of its own.
pub struct Query {
    pub(super) api: QueryApi,
    url: Url,
    secret: Option<SecretValue>,
    authorization: Option<HeaderValue>,
}

/// A connection to it.
pub struct Session<'a> {
    query: &'a Query,
    client: reqwest::Client,
}

impl Query {
    /// The API at or below `url`. Its `secret` is a bearer token, or has the fields `username` and
    /// `password` (or `instanceId` and `apiKey`), `clientCert` and `clientKey`, or `caFile`.
    pub fn new(api: QueryApi, url: &str, secret: Option<SecretValue>) -> Result<Self, String> {
        let url = http_url(url.trim()).ok_or("--query-url must be an http or https URL")?;
        let authorization = secret.as_ref().and_then(authorization);
        let has_tls = |given: &SecretValue| {
            credential::identity(given).is_some() || given.field("caFile").is_some()
        };
        if authorization.is_none() && secret.as_ref().is_some_and(|given| !has_tls(given)) {
            return Err(
                "the query's secret needs a token, `username` and `password`, or TLS fields".into(),
            );
        }
        let authorization = authorization.map(|value| secret_header("the query's secret", &value));
        Ok(Self {
            api,
            url: if url.path().ends_with(api.path()) { url } else { below(url, api.path()) },
            secret,
            authorization: authorization.transpose().map_err(|error| error.to_string())?,
        })
    }

    pub(super) fn hide_in(&self, secrets: &mut Secrets) {
        hide_in(&self.url, secrets);
        let header = self.secret.as_ref().and_then(authorization).map(SecretValue::Text);
        self.secret.iter().chain(&header).for_each(|secret| secrets.add(secret));
    }

    pub(super) fn shown_url(&self) -> String {
        shown(self.url.as_str())
    }

    pub(super) fn connect(
        &self,
        target: &Target,
        proxies: &Proxies,
    ) -> Result<Session<'_>, String> {
        let secret = self.secret.as_ref();
        let roots = secret.and_then(|given| given.field("caFile")).or(target.ca_pem.as_deref());
        let identity = secret.and_then(credential::identity);
        let tls = Tls { roots_pem: roots.map(Vec::from), identity, ..Tls::default() };
        let client = Transport { proxies: proxies.clone(), tls }.http_client();
        Ok(Session { query: self, client: client.map_err(|error| error.to_string())? })
    }
}

impl Session<'_> {
    pub async fn get(&self, parameters: &[(&str, String)]) -> Result<Bytes, String> {
        self.fetch(self.client.get(self.query.url.clone()).query(parameters)).await
    }

    pub async fn post(&self, form: &[(&str, &str)]) -> Result<Bytes, String> {
        let body = form_urlencoded::Serializer::new(String::new()).extend_pairs(form).finish();
        let request = self.client.post(self.query.url.clone()).body(body);
        self.fetch(request.header(CONTENT_TYPE, "application/x-www-form-urlencoded")).await
    }

    async fn fetch(&self, request: reqwest::RequestBuilder) -> Result<Bytes, String> {
        let headers = self.query.authorization.iter().map(|value| (AUTHORIZATION, value.clone()));
        let answer = client::fetch(request.headers(headers.collect()), MOST_BYTES, |_| None).await;
        match answer.http().filter(|response| response.status == 200) {
            Some(response) if response.body.len() <= MOST_BYTES => Ok(response.body.clone()),
            Some(_) => Err(format!("it gave more than {} MiB", MOST_BYTES >> 20)),
            None => Err(format!("no query result in {}", answer.in_full(self.query.api.signal()))),
        }
    }

    pub fn parse<T: DeserializeOwned>(&self, body: &[u8]) -> Result<T, String> {
        let api = self.query.api;
        serde_json::from_slice(body)
            .map_err(|error| format!("the reply is not a result of {api}'s: {error}"))
    }
}

/// JSON documents that follow one another.
pub fn parse_each<T: DeserializeOwned>(body: &[u8]) -> Result<Vec<T>, String> {
    let documents: Result<_, _> = serde_json::Deserializer::from_slice(body).into_iter().collect();
    documents.map_err(|error| format!("the reply is not JSON lines: {error}"))
}

fn authorization(secret: &SecretValue) -> Option<String> {
    let pair = |user, password| {
        Some(credential::basic(
            credential::field(secret, user)?,
            credential::field(secret, password)?,
        ))
    };
    let bearer = secret.text().map(|token| format!("Bearer {}", trim_token(token)));
    bearer.or_else(|| pair("username", "password")).or_else(|| pair("instanceId", "apiKey"))
}
