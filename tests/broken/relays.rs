//! Servers that stand in front of the pipeline or behind it, on the pod's own address.

use axum::Router;
use axum::extract::DefaultBodyLimit;
use byoo_contract::{Signal, ports};
use byoo_wire::compression::Coding;
use byoo_wire::otlp::{self, Item};
use byoo_wire::transport::{Proxies, Transport};
use bytes::Bytes;
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE, HOST};
use http::{HeaderMap, StatusCode, Uri};
use regex::Regex;
use serde_json::Value;
use tokio::net::TcpListener;

/// A port that a relay takes over moves this far up.
const DISPLACEMENT: u16 = 10_000;

fn pod() -> String {
    std::env::var("OTEL_POD_IP").unwrap()
}

/// A client that goes out as the pipeline does, through the run's gateway.
pub fn client() -> reqwest::Client {
    Transport { proxies: Proxies::from_env(), ..Transport::default() }.http_client().unwrap()
}

async fn serve(host: &str, port: u16, router: Router) -> u16 {
    let listener = TcpListener::bind((host, port)).await.unwrap();
    let port = listener.local_addr().unwrap().port();
    tokio::spawn(axum::serve(listener, router.layer(DefaultBodyLimit::disable())).into_future());
    port
}

/// Takes the workload's OTLP/HTTP protobuf requests.
pub async fn before_receiver(
    config: &mut Value,
    edit: fn(&mut Vec<Item>),
    answer: Option<StatusCode>,
) {
    let behind = format!("{}:{}", pod(), ports::OTLP_HTTP + DISPLACEMENT);
    config["receivers"]["otlp"]["protocols"]["http"]["endpoint"] = behind.as_str().into();
    let client = client();
    let relay = async move |uri: Uri, body: Bytes| {
        let signal = *Signal::ALL
            .iter()
            .find(|&&candidate| otlp::http_path(candidate) == uri.path())
            .unwrap();
        let mut items = otlp::decode_items(signal, &body).unwrap();
        edit(&mut items);
        let protobuf = otlp::Encoding::Protobuf.content_type();
        let request = client.post(format!("http://{behind}{uri}")).header(CONTENT_TYPE, protobuf);
        let reply = request.body(otlp::encode_items(signal, items)).send().await.unwrap();
        (answer.unwrap_or(reply.status()), [(CONTENT_TYPE, protobuf)])
    };
    serve(&pod(), ports::OTLP_HTTP, Router::new().fallback(relay)).await;
}

/// Takes the requests of each exporter that has a URL and no client certificate.
pub async fn behind_exporters(
    config: &mut Value,
    edit_body: Option<fn(String) -> String>,
    edit_reply: fn(&mut StatusCode, &mut HeaderMap),
) {
    let exporters = config["exporters"].to_string();
    let origin = Regex::new(r"https://[\w.:-]+").unwrap().find(&exporters).unwrap().as_str();
    let (client, vendor) = (client(), origin.to_owned());
    let relay = async move |uri: Uri, mut headers: HeaderMap, mut body: Bytes| {
        headers.remove(HOST);
        headers.remove(CONTENT_LENGTH);
        if let Some(edit) = edit_body {
            let coding = headers.get(CONTENT_ENCODING).map_or("", |value| value.to_str().unwrap());
            let coding = Coding::from_header(coding).unwrap();
            let text =
                String::from_utf8(coding.decompress(&body, usize::MAX).unwrap().into()).unwrap();
            body = coding.compress(edit(text).as_bytes()).into();
        }
        let reply =
            client.post(format!("{vendor}{uri}")).headers(headers).body(body).send().await.unwrap();
        let (mut status, mut headers) = (reply.status(), reply.headers().clone());
        edit_reply(&mut status, &mut headers);
        (status, headers, reply.bytes().await.unwrap())
    };
    let port = serve(&pod(), 0, Router::new().fallback(relay)).await;
    let exporters = exporters.replace(origin, &format!("http://{}:{port}", pod()));
    config["exporters"] = serde_json::from_str(&exporters).unwrap();
}

/// Takes requests for the pipeline's own metrics.
pub async fn before_counters(config: &mut Value, edit: fn(&str) -> String) {
    let behind = ports::COLLECTOR_METRICS + DISPLACEMENT;
    let port = "/service/telemetry/metrics/readers/0/pull/exporter/prometheus/port";
    *config.pointer_mut(port).unwrap() = behind.into();
    let client = client();
    let relay = async move || {
        let reply = client.get(format!("http://{}:{behind}/metrics", pod())).send().await.unwrap();
        reply.text().await.unwrap().lines().map(|line| edit(line) + "\n").collect::<String>()
    };
    serve(&pod(), ports::COLLECTOR_METRICS, Router::new().fallback(relay)).await;
}
