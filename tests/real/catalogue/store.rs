//! A small server that takes each protocol, keeps the ids of the items, and may have a flaw.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use axum::Router;
use axum::extract::{DefaultBodyLimit, State};
use axum::response::{IntoResponse, Response};
use byoo_contract::{Provider, Signal};
use byoo_mocks::workloads::{ID_KEY, SERIES_KEY};
use byoo_wire::compression::Coding;
use byoo_wire::grpc;
use byoo_wire::otlp::{self, Encoding, Item, Reply, value};
use byoo_wire::remote_write::WriteRequest;
use bytes::Bytes;
use http::{HeaderMap, StatusCode};
use parking_lot::Mutex;
use prost::Message;
use serde_json::json;

#[derive(Clone, Copy, PartialEq)]
pub enum Flaw {
    None,
    Status {
        status: u16,
        every: usize,
    },
    /// The third request gets this status.
    Once(u16),
    /// It refuses a body of more than so many bytes, decompressed.
    RefusesPast(usize),
    /// It never answers one.
    StallsPast(usize),
    Slow,
    /// It keeps all but one item in a thousand.
    DropsSilently,
    /// The same, and says so.
    Declines,
}

pub struct Store {
    pub ids: Mutex<HashSet<String>>,
    /// The same ids, for `--readback-cmd`.
    file: Mutex<std::fs::File>,
    provider: Provider,
    signal: Signal,
    flaw: Flaw,
    requests: AtomicUsize,
}

/// An item's id as `--readback-cmd` prints it.
pub fn id_of(item: &Item) -> String {
    let attribute = |key| value::to_text(value::find(item.attributes(), key));
    match item.signal() {
        Signal::Metrics => {
            format!("{}@{}", attribute(SERIES_KEY), item.time_unix_nano() / 1_000_000_000)
        }
        Signal::Logs | Signal::Traces => attribute(ID_KEY).into(),
    }
}

impl Store {
    /// Serves on a free port, and gives its address.
    pub async fn start(
        provider: Provider,
        signal: Signal,
        flaw: Flaw,
        file: std::fs::File,
    ) -> (Arc<Self>, String) {
        let (ids, requests) = Default::default();
        let store = Arc::new(Self { ids, file: file.into(), provider, signal, flaw, requests });
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let router = Router::new().fallback(serve).layer(DefaultBodyLimit::disable());
        tokio::spawn(axum::serve(listener, router.with_state(store.clone())).into_future());
        (store, address)
    }

    fn decode(&self, body: &[u8]) -> Option<Vec<String>> {
        match self.provider {
            Provider::Prometheus => {
                let all =
                    WriteRequest::decode(body).ok()?.timeseries.into_iter().filter_map(|series| {
                        let number =
                            series.labels.into_iter().find(|label| label.name == SERIES_KEY)?.value;
                        let floats = series.samples.into_iter().map(|sample| sample.timestamp);
                        let times = floats.chain(
                            series.histograms.into_iter().map(|histogram| histogram.timestamp),
                        );
                        Some(times.map(move |time| format!("{number}@{}", time / 1000)))
                    });
                Some(all.flatten().collect())
            }
            Provider::Splunk | Provider::AzureMonitor => {
                let after_keys = str::from_utf8(body).ok()?.split(r#""byoo_id":""#).skip(1);
                after_keys.map(|rest| Some(rest.split_once('"')?.0.into())).collect()
            }
            _ => Some(otlp::decode_items(self.signal, body).ok()?.iter().map(id_of).collect()),
        }
    }

    fn keep(&self, body: &[u8]) -> Response {
        let Some(mut ids) = self.decode(body) else {
            return StatusCode::BAD_REQUEST.into_response();
        };
        let dropped = if matches!(self.flaw, Flaw::DropsSilently | Flaw::Declines) {
            ids.len() / 1000
        } else {
            0
        };
        ids.truncate(ids.len() - dropped);
        std::io::Write::write_all(&mut *self.file.lock(), (ids.join("\n") + "\n").as_bytes())
            .unwrap();
        let count = ids.len();
        self.ids.lock().extend(ids);
        let rejected = if self.flaw == Flaw::Declines { dropped as i64 } else { 0 };
        let reply = Reply { rejected, ..Reply::default() }.encode(self.signal, Encoding::Protobuf);
        match self.provider {
            Provider::ServiceNow => grpc::response(Ok(&reply)).into_response(),
            Provider::Splunk => axum::Json(json!({ "text": "Success", "code": 0 })).into_response(),
            Provider::AzureMonitor => {
                axum::Json(json!({ "itemsReceived": count, "itemsAccepted": count, "errors": [] }))
                    .into_response()
            }
            _ => ([("content-type", "application/x-protobuf")], reply).into_response(),
        }
    }
}

async fn serve(State(store): State<Arc<Store>>, headers: HeaderMap, body: Bytes) -> Response {
    let number = store.requests.fetch_add(1, Ordering::Relaxed) + 1;
    let limit = match store.flaw {
        Flaw::Status { status, every } if number % every == 0 => {
            return StatusCode::from_u16(status).unwrap().into_response();
        }
        Flaw::Once(status) if number == 3 => {
            return StatusCode::from_u16(status).unwrap().into_response();
        }
        Flaw::StallsPast(bytes) if body.len() > bytes => return std::future::pending().await,
        Flaw::Slow => {
            // Long enough for requests that were sent together to overlap on a busy machine.
            tokio::time::sleep(Duration::from_millis(if body.len() > 10_000 { 3000 } else { 150 }))
                .await;
            usize::MAX
        }
        Flaw::RefusesPast(bytes) => bytes,
        _ => usize::MAX,
    };
    let take = move || {
        if grpc::is_grpc(&headers) {
            let message = grpc::unframe(&headers, &body, limit);
            return message.map_or_else(
                |status| grpc::response(Err(status)).into_response(),
                |message| store.keep(&message),
            );
        }
        let coding = headers.get("content-encoding").map_or("", |value| value.to_str().unwrap());
        match Coding::from_header(coding).unwrap().decompress(&body, limit) {
            Ok(body) => store.keep(&body),
            Err(_) if limit < usize::MAX => StatusCode::PAYLOAD_TOO_LARGE.into_response(),
            Err(_) => StatusCode::BAD_REQUEST.into_response(),
        }
    };
    tokio::task::spawn_blocking(take).await.unwrap()
}
