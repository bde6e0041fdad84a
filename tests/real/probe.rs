//! `byoo probe` against real servers. Each finding is confirmed by a request that is built here,
//! with none of the probe's code, and `docs/probing.md` must list it.

use std::sync::Arc;

use byoo_contract::{Provider, Signal};
use byoo_mocks::gateway::Gateway;
use byoo_mocks::pki::Authority;
use byoo_mocks::vendors::{Vendor, VendorOptions};
use byoo_wire::compression::Coding;
use byoo_wire::protobuf::Writer;
use byoo_wire::remote_write::{Histogram, Label, Sample, TimeSeries, WriteRequest};
use prost::Message;
use serde_json::{Value, json};

use crate::backend::{Backend, Relay, Store, TOKEN, client};
use crate::support::{Folder, provided};

const PROTOBUF: &str = "application/x-protobuf";

/// Runs the probe on a plain loopback server, and gives its record.
fn probe(folder: &Folder, provider: &str, endpoint: &str, flags: &[&str]) -> Value {
    let mut args =
        vec!["probe", "--provider", provider, "--endpoint", endpoint, "--secret-file", "secret"];
    args.extend(
        ["--skip", "url.encrypted", "--timeout", "5m", "--keep", ".", "--format", "json"]
            .iter()
            .chain(flags),
    );
    tokio::task::block_in_place(|| folder.byoo(&args).json())
}

fn checks(record: &Value) -> impl Iterator<Item = (&str, &Value)> {
    record["lanes"].as_array().unwrap().iter().flat_map(|lane| {
        let signal = lane["signal"].as_str().unwrap();
        lane["checks"].as_array().unwrap().iter().map(move |check| (signal, check))
    })
}

/// Asserts the checks that did not pass, as `SIGNAL id`, and that the manual says the same.
#[track_caller]
fn finds(record: &Value, server: &str, expected: &[&str]) {
    let open =
        checks(record).filter(|(_, it)| it["outcome"] != "pass" && it["outcome"] != "skipped");
    let (found, details): (Vec<_>, Vec<_>) =
        open.map(|(signal, it)| (format!("{signal} {}", it["id"].as_str().unwrap()), it)).unzip();
    assert_eq!(found, expected, "{}", json!(details));

    let rows = include_str!("../../docs/probing.md").lines();
    let rows: String = rows.filter(|row| row.starts_with(&format!("| {server} |"))).collect();
    let word = |key| {
        if record["lanes"].as_array().unwrap().iter().all(|lane| lane[key] == "pass") {
            "yes"
        } else {
            "no"
        }
    };
    assert!(rows.contains(&format!("| {} | {} |", word("works"), word("conforms"))), "{server}");
    for (_, id) in expected.iter().filter_map(|line| line.split_once(' ')) {
        assert!(rows.contains(&format!("`{id}`")), "{server}: {id}");
    }
}

/// The status and text that a POST gets.
async fn post(url: &str, headers: &[(&str, &str)], coding: Coding, body: Vec<u8>) -> (u16, String) {
    let request = client().post(url).header("content-encoding", coding.as_str()).body(body);
    let request =
        headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.text().await.unwrap())
}

/// Past the 20 MiB of a Collector's receivers and the 32 MiB of VictoriaMetrics.
fn oversized(content_type: &str, coding: Coding) -> Vec<u8> {
    let mut body = Vec::new();
    if content_type == PROTOBUF {
        body.put_bytes(99, vec![0; 33 << 20]);
    } else {
        body.extend(format!(r#"{{"event":"{}"}}"#, "a".repeat(33 << 20)).bytes());
    }
    coding.compress(&body)
}

fn probe_relay(relay: &Relay, provider: &str, endpoint: &str, flags: &[&str]) -> Value {
    relay.folder.write("secret", TOKEN);
    let readback = ["--large", "--readback-cmd", "cat stored.jsonl", "--wait", "0"];
    probe(&relay.folder, provider, endpoint, &[&readback, flags].concat())
}

async fn otlp_relay() -> Relay {
    let settings = "{ protocols: {
        grpc: { endpoint: '${env:IP}:4317', auth: { authenticator: bearertokenauth/servicenow } },
        http: { endpoint: '${env:IP}:4318', auth: { authenticator: bearertokenauth } } } }";
    Relay::start("otlp", settings, Signal::ALL, 4318).await
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a real Collector"]
async fn the_otlp_receiver_over_http() {
    let relay = otlp_relay().await;
    let record = probe_relay(&relay, "OTEL_COLLECTOR", &relay.collector.url(4318), &[]);
    finds(
        &record,
        "`otlp` receiver, HTTP",
        &["LOGS limit.size", "METRICS limit.size", "TRACES limit.size"],
    );
    assert!(record["lanes"][0]["ledger"]["delivered"].as_u64() > Some(8192));

    let headers = [("authorization", &*format!("Bearer {TOKEN}")), ("content-type", PROTOBUF)];
    for &signal in Signal::ALL {
        let url = relay.collector.url(4318) + byoo_wire::otlp::http_path(signal);
        assert_eq!(
            post(&url, &headers, Coding::Gzip, oversized(PROTOBUF, Coding::Gzip)).await.0,
            400
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a real Collector"]
async fn the_otlp_receiver_over_grpc_and_each_port_mistaken_for_the_other() {
    let relay = otlp_relay().await;
    let at = |port| {
        let route = format!("ingest.test={}", relay.collector.url(port));
        probe_relay(&relay, "SERVICENOW", "ingest.test:443", &["--connect-to", &route])
    };
    let record = at(4317);
    finds(&record, "`otlp` receiver, gRPC", &["TRACES traffic.batch"]);
    // gRPC's default limit.
    assert_eq!(record["lanes"][0]["size_limit"]["decompressed"]["refused"], 4 << 20);

    let as_http =
        probe_relay(&relay, "OTEL_COLLECTOR", &relay.collector.url(4317), &["--type", "LOGS"]);
    for record in [at(4318), as_http] {
        let failed =
            checks(&record).map(|check| check.1).find(|check| check["outcome"] == "fail").unwrap();
        assert_eq!(failed["id"], "url.port", "{failed}");
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a real Collector"]
async fn the_splunk_hec_receiver() {
    let settings =
        "{ endpoint: '${env:IP}:8088', auth: { authenticator: bearertokenauth/splunk } }";
    let relay = Relay::start("splunk_hec", settings, &[Signal::Logs], 8088).await;
    let url = relay.collector.url(8088) + "/services/collector";
    finds(&probe_relay(&relay, "SPLUNK", &url, &[]), "`splunk_hec` receiver", &["LOGS limit.size"]);

    let headers = [("authorization", &*format!("Splunk {TOKEN}"))];
    assert_eq!(post(&url, &headers, Coding::Gzip, oversized("json", Coding::Gzip)).await.0, 400);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a real Collector"]
async fn the_datadog_receiver() {
    let settings =
        "{ endpoint: '${env:IP}:8126', auth: { authenticator: bearertokenauth/datadog } }";
    let relay = Relay::start("datadog", settings, Signal::ALL, 8126).await;
    let url = relay.collector.url(8126);
    let routes = ["api", "http-intake.logs", "trace.agent"]
        .map(|host| format!("--connect-to={host}.datadog.test={url}"));
    let record =
        probe_relay(&relay, "DATADOG", "datadog.test", &routes.each_ref().map(String::as_str));
    let findings = [
        "LOGS request.corrupt",
        "LOGS limit.size",
        "METRICS auth.validation",
        "METRICS limit.size",
        "TRACES limit.size",
    ];
    finds(&record, "`datadog` receiver", &findings);

    let send = async |path, content_type, body| {
        let headers = [("dd-api-key", TOKEN), ("content-type", content_type)];
        post(&format!("{url}{path}"), &headers, Coding::Gzip, body).await.0
    };
    let mut corrupt = Coding::Gzip.compress(&[b' '; 999]);
    corrupt[10..].fill(0xff);
    assert_eq!(send("/api/v2/logs", "application/json", corrupt).await, 500);
    assert_eq!(
        send("/api/v2/logs", "application/json", oversized("json", Coding::Gzip)).await,
        500
    );
    for path in ["/api/v2/series", "/api/v0.2/traces"] {
        assert_eq!(send(path, PROTOBUF, oversized(PROTOBUF, Coding::Gzip)).await, 400);
    }
    let validation = client().get(format!("{url}/api/v1/validate")).header("dd-api-key", TOKEN);
    assert_eq!(validation.send().await.unwrap().text().await.unwrap(), "");
}

/// A remote write receiver, on its port 9090.
struct Receiver(Backend);

impl Receiver {
    fn probe(&self, wait: &str) -> Value {
        let (folder, url) = (Folder::new(), self.0.url(9090));
        folder.write("secret", json!({ "caFile": Authority::new().unwrap().ca_pem() }).to_string());
        probe(
            &folder,
            "PROMETHEUS",
            &format!("{url}/api/v1/write"),
            &["--large", "--query-url", &url, "--wait", wait],
        )
    }

    async fn write(&self, content_type: &str, compressed: Vec<u8>) -> (u16, String) {
        let url = self.0.url(9090) + "/api/v1/write";
        post(&url, &[("content-type", content_type)], Coding::Snappy, compressed).await
    }

    /// Writes one native histogram and then one float, each as the series that it is named for.
    async fn write_histogram(&self) -> (u16, String) {
        let timestamp = jiff::Timestamp::now().as_millisecond() - 60_000;
        let named = |name: &str| TimeSeries {
            labels: vec![Label { name: "__name__".into(), value: name.into() }],
            ..TimeSeries::default()
        };
        let histogram =
            Histogram { count: Some(1), zero_count: Some(1), timestamp, ..Histogram::default() };
        let timeseries = vec![
            TimeSeries { histograms: vec![histogram], ..named("raw_histogram") },
            TimeSeries { samples: vec![Sample { value: 1.0, timestamp }], ..named("raw_float") },
        ];
        self.write(PROTOBUF, Coding::Snappy.compress(&WriteRequest { timeseries }.encode_to_vec()))
            .await
    }

    /// The names of the series that start with `raw_`, once `raw_float` is among them.
    async fn raw_series(&self) -> Vec<String> {
        let url = self.0.url(9090) + "/api/v1/query";
        for _ in 0..600 {
            let request = client()
                .get(&url)
                .query(&[("query", r#"{__name__=~"raw_.+"}[1h]"#), ("nocache", "1")]);
            let reply: Value = request.send().await.unwrap().json().await.unwrap();
            let series = reply["data"]["result"].as_array().unwrap().iter();
            let names: Vec<_> =
                series.map(|one| one["metric"]["__name__"].as_str().unwrap().to_owned()).collect();
            if names.contains(&"raw_float".into()) {
                return names;
            }
            tokio::time::sleep(std::time::Duration::from_millis(100)).await;
        }
        panic!("the float never became readable");
    }

    /// Version 2.0 gets a success, and yet its series will not be among [`Self::raw_series`].
    async fn acknowledges_version_2(&self) {
        let mut body = Vec::new();
        for symbol in ["", "__name__", "raw_version_2"] {
            body.put_bytes(4, symbol);
        }
        body.put_message(5, |series| {
            series.put_bytes(1, [1, 2]);
            let timestamp = jiff::Timestamp::now().as_millisecond() - 60_000;
            series.put_bytes(2, Sample { value: 1.0, timestamp }.encode_to_vec());
        });
        let content_type = "application/x-protobuf;proto=io.prometheus.write.v2.Request";
        assert_eq!(self.write(content_type, Coding::Snappy.compress(&body)).await.0, 204);
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Prometheus"]
async fn prometheus() {
    let plain = Receiver(Backend::prometheus(&[]));
    finds(&plain.probe("0"), "Prometheus", &["METRICS traffic.kinds", "METRICS write.version-2"]);
    assert_eq!(plain.write_histogram().await, (500, "native histograms are disabled\n".into()));
    plain.acknowledges_version_2().await;

    let native = Receiver(Backend::prometheus(&["--enable-feature=native-histograms"]));
    finds(&native.probe("0"), "Prometheus, native histograms on", &["METRICS write.version-2"]);
    native.acknowledges_version_2().await;
    native.write_histogram().await;
    assert_eq!(native.raw_series().await, ["raw_float", "raw_histogram"]);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs VictoriaMetrics"]
async fn victoria_metrics() {
    let store = Receiver(Backend::victoria_metrics());
    let record = store.probe("30s");
    let findings = ["METRICS write.version-2", "METRICS limit.size", "METRICS storage.delivered"];
    finds(&record, "VictoriaMetrics", &findings);
    let lost = checks(&record)
        .map(|check| check.1)
        .find(|check| check["id"] == "storage.delivered")
        .unwrap();
    assert!(lost["detail"].as_str().unwrap().ends_with("lost (2 exponential-histogram)"), "{lost}");

    assert_eq!(store.write(PROTOBUF, oversized(PROTOBUF, Coding::Snappy)).await.0, 400);
    store.acknowledges_version_2().await;
    assert_eq!(store.write_histogram().await.0, 204);
    assert_eq!(store.raw_series().await, ["raw_float"]);
}

/// All of the probe, with each subject's traffic, against a mock behind its production-shaped host.
async fn grades_the_mock(provider: Provider, signal: Signal) {
    let gateway = Gateway::start(Arc::new(Authority::new().unwrap())).await.unwrap();
    let options = VendorOptions { provider, signals: vec![signal], ..VendorOptions::default() };
    let vendor = Vendor::open(options, &gateway, Arc::<Store>::default()).unwrap();
    let folder = Folder::new();
    folder.write("secret", json!(vendor.secret()).to_string());
    let roots = folder.write("roots.pem", gateway.authority().ca_pem());
    let known = match provider {
        Provider::GrafanaCloud => {
            "[{ check: traffic.unchunked, cause: Loki takes lines of 256 KiB }]"
        }
        Provider::AzureMonitor => {
            "[{ check: traffic.kinds, kind: empty-body, cause: Azure needs a message },
              { check: traffic.kinds, kind: no-body, cause: Azure needs a message }]"
        }
        _ => "",
    };
    folder.write("known.yaml", known);
    for subject in ["embedded".into(), format!("collector:{}", provided("BYOO_TEST_COLLECTOR"))] {
        let mut command = folder.command(&["probe", "--secret-file", "secret", "--timeout", "5m"]);
        command.args(["--provider", provider.as_str(), "--type", signal.as_str()]);
        command.args(["--endpoint", vendor.endpoint(), "--subject", &subject]);
        command.args(["--known", "known.yaml", "--keep", "."]);
        command.env("HTTPS_PROXY", gateway.proxy_url()).env("SSL_CERT_FILE", &roots);
        let output = tokio::process::Command::from(command).output().await.unwrap();
        let outcome = crate::support::Outcome::from(output);
        assert!(!outcome.stdout.contains("'authorization"), "{}", outcome.stdout);
        // Grafana's limit on a burst of spans is below a full batch, and it only ever says "later".
        if (provider, signal) == (Provider::GrafanaCloud, Signal::Traces) {
            outcome.exits(3).says(&["traces/traffic.batch", "stayed busy"]);
            return;
        }
        outcome.exits(0);
    }
    assert_eq!(gateway.strays(), [""; 0]);
    assert!(
        vendor.exchanges().iter().map(|exchange| exchange.stored).sum::<usize>() > 2 * 8192,
        "{provider} {signal}"
    );
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a real Collector"]
async fn every_mock_passes_but_for_its_vendors_limits_with_either_subject() {
    let cells = Provider::cells().map(|(provider, signal)| grades_the_mock(provider, signal));
    futures::StreamExt::count(futures::StreamExt::buffer_unordered(
        futures::stream::iter(cells),
        9,
    ))
    .await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs curl"]
async fn the_curl_line_of_a_failure_delivers_once_the_secret_is_right() {
    for (provider, signal, field) in [
        (Provider::Splunk, Signal::Logs, ""),
        (Provider::AzureMonitor, Signal::Logs, "instrumentationKey"),
    ] {
        let (store, folder) = (Arc::<Store>::default(), Folder::new());
        let options = VendorOptions { provider, signals: vec![signal], ..VendorOptions::default() };
        let (address, authority) =
            (([127, 0, 0, 1], 0).into(), Arc::new(Authority::new().unwrap()));
        let vendor = Vendor::listen(options, address, authority, store.clone()).await.unwrap();
        let secret = vendor.secret();
        let (right, wrong) = (
            secret.text().or(secret.field(field)).unwrap(),
            "99999999-2222-3333-4444-555555555555",
        );
        folder.write("secret", json!(secret).to_string().replace(right, wrong));
        let record = probe(&folder, provider.as_str(), vendor.endpoint(), &["--type", "LOGS"]);
        let failed = checks(&record)
            .map(|(_, check)| check)
            .find(|check| check["outcome"] == "fail")
            .unwrap();
        let saved =
            std::fs::read(folder.path().join(failed["saved_request"].as_str().unwrap())).unwrap();
        assert!(!format!("{record}{}", String::from_utf8_lossy(&saved)).contains(wrong));

        let mut curl = tokio::process::Command::new("sh");
        curl.args(["-c", failed["curl"].as_str().unwrap()])
            .env("BYOO_SECRET", right)
            .current_dir(folder.path());
        let output = curl.output().await.unwrap();
        assert_eq!(store.count(), 1, "{}: {output:?}", failed["curl"]);
    }
}
