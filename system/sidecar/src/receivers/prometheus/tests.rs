use std::collections::BTreeSet;

use byoo_wire::compression::Coding;
use byoo_wire::exposition::Format;
use byoo_wire::otlp::{Body, Item, Point, decode_items, proto, value};
use serde_json::json;
use tokio::sync::mpsc;
use wiremock::matchers::{header, path, query_param};
use wiremock::{Mock, MockServer, ResponseTemplate};

use super::http::{FetchError, Page};
use super::scraper::Scraper;
use super::target::Target;
use super::*;
use crate::Batch;
use crate::pipeline::{Consumer, Fanout, Memory};
use crate::telemetry::Meter;

fn receiver(job: &str) -> Result<Prometheus, ConfigError> {
    let yaml = format!(
        "{{discovery_reload_on_startup: true, config: {{scrape_configs: [{{job_name: j, {job}}}]}}}}"
    );
    Prometheus::new(Node::from_yaml(&yaml)?)
}

fn scraper(settings: &str) -> Scraper {
    let job = format!("static_configs: [{{targets: ['host.test:9400']}}], {settings}");
    let job = receiver(&job).unwrap().jobs.remove(0);
    let target = Target::new(&job, job.listed[0].clone()).unwrap().unwrap();
    Scraper::new(job, target)
}

fn items(batch: &Batch) -> Vec<Item> {
    assert_eq!(Batch::admit(Signal::Metrics, batch.bytes.clone()).unwrap().items, batch.items);
    decode_items(Signal::Metrics, &batch.bytes).unwrap()
}

fn scrape(scraper: &mut Scraper, page: &str) -> Vec<Item> {
    let format = if page.contains("# EOF") { Format::OpenMetrics } else { Format::Prometheus };
    let page = Page { content_type: format.content_type().into(), body: page.into() };
    items(&scraper.convert(&Ok(page), 9000, Duration::ZERO))
}

fn pairs(attributes: &[proto::KeyValue]) -> String {
    let pair = |attribute: &proto::KeyValue| {
        format!("{}={}", attribute.key, value::to_text(value::of(attribute.value.as_ref())))
    };
    attributes.iter().map(pair).collect::<Vec<_>>().join(",")
}

/// Each point on one line, without the `scrape_*` series.
fn lines(items: &[Item]) -> BTreeSet<String> {
    let line = |item: &Item| {
        let Body::Point(it) = &item.body else { return None };
        let number = |point: &proto::NumberDataPoint| match point.value {
            Some(proto::number_data_point::Value::AsDouble(value)) => value,
            _ => f64::NAN,
        };
        let content = match &it.point {
            point if point.is_stale() => "ended".into(),
            Point::Gauge(point) => format!("gauge {}", number(point)),
            Point::Sum(point) => {
                format!("sum {} since {}", number(point), point.start_time_unix_nano)
            }
            Point::Histogram(p) => {
                format!("{:?} {:?} {:?}", p.explicit_bounds, p.bucket_counts, p.sum)
            }
            Point::Summary(p) => format!("{} {} {}", p.quantile_values[0].value, p.count, p.sum),
            Point::ExponentialHistogram(_) => return None,
        };
        let (name, time) = (&it.metric.name, item.time_unix_nano() / 1_000_000);
        (!name.starts_with("scrape_"))
            .then(|| format!("{name}{{{}}} {content} @{time}", pairs(item.attributes())))
    };
    items.iter().filter_map(line).collect()
}

#[track_caller]
fn assert_points(items: &[Item], expected: &[&str]) {
    assert_eq!(lines(items), expected.iter().map(ToString::to_string).collect());
}

#[test]
fn declared_types_survive_and_untyped_series_are_gauges() {
    let page = "# TYPE r counter\nr_total 3\nr_created 1.5\n\
        # TYPE h histogram\nh_bucket{le=\"+Inf\"} 5\nh_bucket{le=\"1\"} 2 # {trace_id=\"x\"} 1\n\
        h_sum 7\nh_count 5\n\
        # TYPE s summary\ns{quantile=\"0.5\"} 4\ns_sum 8\ns_count 2\n\
        u_bucket{le=\"1\",empty=\"\"} 6 2.5\n# EOF\n";
    assert_points(
        &scrape(&mut scraper(""), page),
        &[
            "r_total{} sum 3 since 1500000000 @9000",
            "h{} [1.0] [2, 3] Some(7.0) @9000",
            "s{} 4 2 8 @9000",
            "u_bucket{le=1} gauge 6 @2500",
            "up{} gauge 1 @9000",
        ],
    );
}

#[test]
fn the_resource_comes_from_job_instance_and_target_info() {
    let page = "target_info{zone=\"a\"} 1\nm{job=\"own\",instance=\"127.0.0.1:1\"} 1\n";
    let items = scrape(&mut scraper("honor_labels: true"), page);
    let resources: BTreeSet<_> =
        items.iter().map(|item| pairs(&item.origin.resource.attributes)).collect();
    assert_eq!(
        Vec::from_iter(resources),
        [
            "server.address=host.test,server.port=9400,service.instance.id=host.test:9400,\
         service.name=j,url.scheme=http,zone=a",
            "server.port=1,service.instance.id=127.0.0.1:1,service.name=own,url.scheme=http",
        ]
    );
}

#[test]
fn labels_and_timestamps_yield_unless_honored() {
    let items = scrape(&mut scraper("honor_timestamps: false"), "m{job=\"own\"} 1 5\n");
    assert_points(&items, &["m{exported_job=own} gauge 1 @9000", "up{} gauge 1 @9000"]);
}

#[test]
fn a_series_ends_once_unless_it_is_dated_or_has_a_successor() {
    let mut scraper = scraper("metric_relabel_configs: [{action: labeldrop, regex: id}]");
    scrape(&mut scraper, "gone 1\ndated 1 5\nkept{id=\"1\"} 1\n");
    let rest = ["kept{} gauge 2 @9000", "up{} gauge 1 @9000"];
    let ended = [&rest[..], &["gone{} ended @9000"]].concat();
    assert_points(&scrape(&mut scraper, "kept{id=\"2\"} 2\n"), &ended);
    assert_points(&scrape(&mut scraper, "kept{id=\"2\"} 2\n"), &rest);
    assert_points(&items(&scraper.end(1)), &["kept{} ended @1", "up{} ended @1"]);
}

#[test]
fn a_failed_scrape_keeps_nothing_and_ends_everything() {
    for bad in ["m 2\nnot a sample\n", "m 2\na 1\nb 1\n"] {
        let mut scraper = scraper("sample_limit: 2");
        scrape(&mut scraper, "m 1\n");
        assert_points(&scrape(&mut scraper, bad), &["m{} ended @9000", "up{} gauge 0 @9000"]);
    }
    let batch = scraper("").convert(&Err(FetchError::TooLarge(1)), 1, Duration::ZERO);
    assert_points(&items(&batch), &["up{} gauge 0 @1"]);
}

#[test]
fn what_is_not_implemented_is_refused_by_name() {
    for (job, named) in [
        ("dns_sd_configs: []", "dns_sd_configs"),
        ("kubernetes_sd_configs: [{role: pod}]", "`pod`"),
        ("relabel_configs: [{action: hashmod}]", "`hashmod`"),
        ("scrape_interval: 1s, scrape_timeout: 2s", "scrape_timeout"),
    ] {
        let error = receiver(job).err().unwrap().to_string();
        assert!(error.contains(named), "{error}");
    }
}

impl Consumer for mpsc::Sender<Batch> {
    fn consume(&self, batch: Batch) {
        self.try_send(batch).ok();
    }
}

async fn first_scrape(job: &str) -> Vec<Item> {
    let (sender, mut batches) = mpsc::channel(1);
    let pipelines = [(Signal::Metrics, Fanout(vec![Arc::new(sender)]))].into();
    let intake =
        Intake::new(pipelines, Memory::default(), Meter::default(), CancellationToken::new());
    tokio::select! {
        () = receiver(job).unwrap().run(intake) => unreachable!("it runs until it is dropped"),
        batch = batches.recv() => items(&batch.unwrap()),
    }
}

#[tokio::test]
async fn a_node_is_discovered_and_scraped_through_the_proxy() {
    let (server, token) = (MockServer::start().await, tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&token, "secret\n").unwrap();
    let nodes = json!({ "items": [{
        "metadata": { "name": "node-1" },
        "status": { "addresses": [{ "type": "Hostname", "address": "node.test" }] },
    }] });
    let page = ResponseTemplate::new(200)
        .insert_header("content-encoding", "gzip")
        .set_body_bytes(Coding::Gzip.compress(b"m 1\n"));
    let listing = ResponseTemplate::new(200).set_body_json(nodes);
    Mock::given(path("/api/v1/nodes")).respond_with(listing).mount(&server).await;
    let scraped = Mock::given(path("/node-1")).and(query_param("match[]", "{a=\"b&c\"}"));
    scraped.and(header("authorization", "Bearer secret")).respond_with(page).mount(&server).await;

    let items = first_scrape(&format!(
        r#"proxy_url: '{0}', kubernetes_sd_configs: [{{role: node, api_server: '{0}'}}],
        bearer_token_file: '{1}', params: {{'match[]': ['{{a="b&c"}}']}}, relabel_configs: [
            {{target_label: __address__, replacement: api.test}},
            {{source_labels: [__meta_kubernetes_node_name], target_label: __metrics_path__}}]"#,
        server.uri(),
        token.path().display(),
    ))
    .await;
    assert!(
        lines(&items).iter().any(|line| line.starts_with("m{} gauge 1")),
        "{:?}",
        lines(&items)
    );
    assert!(pairs(&items[0].origin.resource.attributes).contains("k8s.node.name=node-1"));
}

#[tokio::test]
async fn a_page_that_inflates_past_the_limit_fails_the_scrape() {
    let server = MockServer::start().await;
    let page = ResponseTemplate::new(200)
        .insert_header("content-encoding", "gzip")
        .set_body_bytes(Coding::Gzip.compress(&b"m 1\n".repeat(1000)));
    Mock::given(path("/metrics")).respond_with(page).mount(&server).await;
    let job =
        format!("body_size_limit: 1KB, static_configs: [{{targets: ['{}']}}]", server.address());
    let lines = Vec::from_iter(lines(&first_scrape(&job).await));
    assert!(matches!(&lines[..], [only] if only.starts_with("up{} gauge 0")), "{lines:?}");
}
