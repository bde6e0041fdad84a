//! Reads points back from a Prometheus-compatible query API.

use std::collections::{BTreeMap, HashMap};

use byoo_contract::SecretValue;
use byoo_contract::screening::trim_token;
use byoo_mocks::workloads::{SERIES_KEY, Traffic};
use byoo_sidecar::exporter::secret_header;
use byoo_subject::Secrets;
use byoo_wire::otlp::proto::number_data_point::Value::{AsDouble, AsInt};
use byoo_wire::otlp::{Body, Item, Point};
use byoo_wire::remote_write::NAME_LABEL;
use byoo_wire::transport::{Proxies, Tls, Transport};
use http::HeaderValue;
use http::header::AUTHORIZATION;
use serde::Deserialize;
use serde::de::IgnoredAny;
use url::Url;

use crate::client::LONGEST_READBACK;
use crate::items::{Found, MARKER_KEY, TestItems};
use crate::target::{Target, below, hide_in, http_url, shown};
use crate::{client, credential};

const PATH: &str = "/api/v1/query";

/// A query API, with credentials of its own.
pub struct Query {
    url: Url,
    secret: Option<SecretValue>,
    authorization: Option<HeaderValue>,
}

#[derive(Deserialize)]
struct Reply {
    data: Matrix,
}

#[derive(Deserialize)]
struct Matrix {
    result: Vec<Series>,
}

#[derive(Deserialize)]
struct Series {
    metric: HashMap<String, String>,
    #[serde(default)]
    values: Vec<(f64, String)>,
    #[serde(default)]
    histograms: Vec<(f64, IgnoredAny)>,
}

impl Query {
    /// The API at or below `url`. Its `secret` is a bearer token, or has the fields `username` and
    /// `password` (or `instanceId` and `apiKey`), `clientCert` and `clientKey`, or `caFile`.
    pub fn new(url: &str, secret: Option<SecretValue>) -> Result<Self, String> {
        let url = http_url(url.trim()).ok_or("--query-url must be an http or https URL")?;
        let authorization = secret.as_ref().and_then(authorization);
        let has_tls =
            |it: &SecretValue| credential::identity(it).is_some() || it.field("caFile").is_some();
        if authorization.is_none() && secret.as_ref().is_some_and(|it| !has_tls(it)) {
            return Err(
                "the query's secret needs a token, `username` and `password`, or TLS fields".into(),
            );
        }
        let authorization = authorization.map(|it| secret_header("the query's secret", &it));
        Ok(Self {
            url: if url.path().ends_with(PATH) { url } else { below(url, PATH) },
            secret,
            authorization: authorization.transpose().map_err(|error| error.to_string())?,
        })
    }

    pub(super) fn hide_in(&self, secrets: &mut Secrets) {
        hide_in(&self.url, secrets);
        let header = self.secret.as_ref().and_then(authorization).map(SecretValue::Text);
        self.secret.iter().chain(&header).for_each(|secret| secrets.add(secret));
    }

    pub(super) fn describe(&self, marker: &str) -> String {
        format!("GET {}: {}", shown(self.url.as_str()), selector(marker))
    }

    pub(super) async fn read(
        &self,
        target: &Target,
        proxies: &Proxies,
        sent: &TestItems,
    ) -> Result<Found, String> {
        let secret = self.secret.as_ref();
        let roots = secret.and_then(|it| it.field("caFile")).or(target.ca_pem.as_deref());
        let identity = secret.and_then(credential::identity);
        let tls = Tls { roots_pem: roots.map(Vec::from), identity, ..Tls::default() };
        let client = Transport { proxies: proxies.clone(), tls }.http_client();
        let request = client.map_err(|error| error.to_string())?.get(self.url.clone());
        let request = request.query(&[("query", selector(sent.marker()))]);
        let headers = self.authorization.iter().map(|value| (AUTHORIZATION, value.clone()));
        let answer = client::fetch(request.headers(headers.collect()), LONGEST_READBACK).await;
        let reply = serde_json::from_slice::<Reply>(answer.body())
            .ok()
            .filter(|_| answer.status() == Some(200));
        let reply =
            reply.ok_or_else(|| format!("no query result in {}", answer.in_full(sent.signal())))?;
        Ok(points(&reply.data.result, sent))
    }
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

/// A range selector gives the stored samples themselves, with their own timestamps.
fn selector(marker: &str) -> String {
    format!(r#"{{{MARKER_KEY}="{marker}"}}[1h]"#)
}

/// A point can be many series, and their names are the store's own choice.
fn points(result: &[Series], sent: &TestItems) -> Found {
    let mut points = BTreeMap::new();
    for series in result {
        let Some(number) = series.metric.get(SERIES_KEY).and_then(|it| it.parse().ok()) else {
            continue;
        };
        let name = series.metric.get(NAME_LABEL).map_or("", String::as_str);
        let values = series.values.iter().map(|(time, value)| (*time, value.parse().ok()));
        for (time, value) in values.chain(series.histograms.iter().map(|(time, _)| (*time, None))) {
            if let Some(id) = sent.point_at(number, time as u64) {
                let item = points.entry(id).or_insert_with(|| sent.item(id));
                if let Some(value) = value {
                    show(item, name, value);
                }
            }
        }
    }
    points.into_iter().collect()
}

/// Puts the `value` of the series `name` into `item`, if it is the item's value, count or sum.
fn show(item: &mut Item, name: &str, value: f64) {
    let Body::Point(it) = &mut item.body else { return };
    match (&mut it.point, name.rsplit('_').next()) {
        (Point::Gauge(point) | Point::Sum(point), _) => match point.value {
            Some(AsInt(sent)) if sent as f64 == value => {}
            _ => point.value = Some(AsDouble(value)),
        },
        (Point::Histogram(point), Some("count")) => point.count = value as u64,
        (Point::Histogram(point), Some("sum")) => point.sum = Some(value),
        (Point::Summary(point), Some("count")) => point.count = value as u64,
        (Point::Summary(point), Some("sum")) => point.sum = value,
        _ => {}
    }
}
