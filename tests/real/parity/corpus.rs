//! Every kind of generated item, and then random ones that try the exporters' mapping tables.

use std::collections::HashMap;
use std::sync::Arc;

use byoo_contract::Signal;
use byoo_mocks::vendors::Record;
use byoo_mocks::workloads::{Generated, Kinds, Traffic};
use byoo_wire::otlp::proto::exponential_histogram_data_point::Buckets;
use byoo_wire::otlp::proto::{Exemplar, KeyValue, exemplar};
use byoo_wire::otlp::value::{Value, array, attribute, text};
use byoo_wire::otlp::{Body, Item, Point};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::comparison::marks;

const ITEMS: u32 = 600;
pub const PER_REQUEST: usize = 150;

/// Each line is a set of attributes that go together, as `key=value`.
const RESOURCES: &[&str] = &[
    "",
    "service.name=Chat_API service.version=V2 deployment.environment=Prod telemetry.sdk.language=python",
    "service.name=a service.namespace=b service.instance.id=c k8s.node.name=node k8s.cluster.name=west",
    "service.name=b container.id=abc container.image.name=nim k8s.pod.name=pod-1 os.type=linux region=eu",
    "service.name=c cloud.provider=aws host.id=i-1 host.name=other process.command=serve process.pid=41",
    "service.name=d cloud.provider=gcp host.name=a.b.c.d cloud.account.id=project app.kubernetes.io/name=e",
    "service.name=e host.name=localhost os.name=Linux os.version=6 device.manufacturer=NVIDIA service=f",
    "service.instance.id=g com.splunk.index=main com.splunk.source=h com.splunk.sourcetype=i",
];
const SPANS: &[&str] = &[
    "http.request.method=GET url.full=https://me:pw@example.test:8443/a?b=c http.response.status_code=404",
    "http.request.method=POST http.route=v1/x url.scheme=https server.address=s server.port=81 url.path=p url.query=q",
    "http.request.method=_OTHER url.scheme=http client.address=c client.port=9 url.path=/p user_agent.original=u",
    "http.request.method=PUT url.scheme=http network.peer.address=n url.path=/p http.request.header.accept=a",
    "http.method=GET http.status_code=500 network.protocol.version=two",
    "rpc.system=grpc rpc.service=Chat rpc.method=Ask rpc.grpc.status_code=5 server.address=s client.port=7",
    "rpc.system=aws-api rpc.service=S3",
    "db.system.name=redis db.query.text=get\u{a0}key db.namespace=cache network.peer.address=n",
    "db.system.name=mongodb db.operation.name=find client.address=c",
    "db.system=neo4j",
    "messaging.system=Kafka messaging.operation=publish messaging.destination.name=jobs server.address=s",
    "faas.trigger=http rpc.system=grpc",
    "faas.invoked_provider=aws faas.invoked_name=My-Function",
    "graphql.operation.type=query graphql.operation.name=Models",
    "network.protocol.name=AMQP enduser.id=user-1 deployment.environment.name=Stage env=Own",
    "operation.name=My_Step resource.name=thing span.type=worker service.name=Other service.version=V3",
];
const LOGS: &[&str] = &[
    "level=notice",
    "Status=200 ddtags=team:a,tier:b",
    "trace_id=0123456789abcdef0123456789abcdef spanId=0123456789abcdef",
    "host.name=own service.name=own com.splunk.index=own",
    "datadog.log.source=python hostname=h",
    "function_id=forged 9lives=x",
];
const UNITS: &[&str] =
    &["", "1", "ms", "By/s", "KiBy", "{request}", "{thing}/min", "%", "Cel", "kW", "furlong"];

pub struct Corpus {
    pub requests: Vec<Vec<Item>>,
    /// The kind of each item, by its marks.
    pub kinds: HashMap<String, String>,
}

impl Corpus {
    pub fn new(signal: Signal, seed: u64) -> Self {
        let now = jiff::Timestamp::now().as_second() as u64;
        let generated = Generated::new(signal, ITEMS, &Kinds::Every, seed, now).unwrap();
        let (mut items, mut kinds) = (Vec::new(), HashMap::new());
        for id in 0..ITEMS {
            let mut item = generated.item(id);
            // All the points of a series are varied alike.
            let earlier = std::iter::successors(Some(id), |&id| generated.previous(id));
            let (step, first) = earlier.enumerate().last().unwrap();
            let mut rng = StdRng::seed_from_u64(seed << 32 | u64::from(first));
            if rng.random_ratio(3, 4) {
                // Neighbours share a resource.
                let resource = &RESOURCES[first as usize / 6 % RESOURCES.len()..][..1];
                Arc::make_mut(&mut item.origin).resource.attributes = draw(resource, &mut rng);
                vary(&mut item, step as u64 + 1, &mut rng);
            }
            kinds.insert(marks(&Record::Otlp(item.clone())).unwrap(), generated.kind(id).into());
            items.push(item);
        }
        Self { requests: items.chunks(PER_REQUEST).map(<[Item]>::to_vec).collect(), kinds }
    }
}

fn draw(lines: &[&str], rng: &mut StdRng) -> Vec<KeyValue> {
    let pairs = lines.choose(rng).unwrap().split(' ').filter_map(|pair| pair.split_once('='));
    let typed =
        |value: &str| value.parse().map_or(text(value.replace('\u{a0}', " ")), Value::IntValue);
    pairs.map(|(key, value)| attribute(key, typed(value))).collect()
}

fn add(attributes: &mut Vec<KeyValue>, more: Vec<KeyValue>) {
    attributes.retain(|old| more.iter().all(|new| new.key != old.key));
    attributes.extend(more);
}

fn vary(item: &mut Item, step: u64, rng: &mut StdRng) {
    let origin = Arc::make_mut(&mut item.origin);
    if rng.random_ratio(1, 4) {
        origin.scope.version.clear();
        origin.scope.attributes.push(attribute("scope.mode", text("fast")));
    }
    let extremes = [1e21, 1.5e-7, -0.5, 123_456_789.125, 3.0];
    let extreme = attribute("extreme", Value::DoubleValue(*extremes.choose(rng).unwrap()));
    match &mut item.body {
        Body::Log(log) => {
            add(&mut log.attributes, draw(LOGS, rng));
            log.attributes
                .extend([extreme, attribute("rows", array([array([Value::IntValue(1)])]))]);
            (log.severity_number, log.event_name) = (rng.random_range(0..=24), "loaded".into());
            log.severity_text.truncate(rng.random_range(0..2) * 5);
        }
        Body::Span(span) => {
            add(&mut span.attributes, draw(SPANS, rng));
            span.attributes.push(extreme);
            (span.kind, span.trace_state) = (rng.random_range(0..=5), "vendor=a".into());
            span.end_time_unix_nano += rng.random_range(0..100_000_000_000_000);
        }
        Body::Point(it) => {
            let metric = Arc::make_mut(&mut it.metric);
            let unit = rng.random_range(0..UNITS.len());
            (metric.name, metric.unit) =
                (format!("{}.total/{unit}", metric.name), UNITS[unit].into());
            vary_point(&mut it.point, step, rng);
            item.attributes_mut().extend([extreme, attribute("9 Lives", Value::BoolValue(true))]);
        }
    }
}

/// Counts grow with `step`, so that a cumulative series stays one.
fn vary_point(point: &mut Point, step: u64, rng: &mut StdRng) {
    let exemplar = Exemplar {
        time_unix_nano: point.time_unix_nano(),
        value: Some(exemplar::Value::AsDouble(rng.random_range(0.0..9.0))),
        trace_id: vec![7; 16],
        span_id: vec![9; 8],
        filtered_attributes: vec![attribute("note", text("x".repeat(rng.random_range(0..100))))],
    };
    let counts = |rng: &mut StdRng, length| -> Vec<u64> {
        (0..length).map(|_| step * [0, 1, 3, 17, 900, 70_000].choose(rng).unwrap()).collect()
    };
    match point {
        Point::Sum(it) => it.exemplars.push(exemplar),
        Point::Histogram(it) => {
            it.explicit_bounds = vec![-2.5, 0.0, 0.005, 0.75, 10.0, 2500.0];
            it.explicit_bounds.retain(|_| rng.random_ratio(3, 4));
            it.explicit_bounds.push(1e6);
            it.bucket_counts = counts(rng, it.explicit_bounds.len() + 1);
            it.count = it.bucket_counts.iter().sum();
            (it.min, it.max) = if rng.random() { (Some(-3.0), Some(2e6)) } else { (None, None) };
            it.exemplars.push(exemplar);
        }
        Point::ExponentialHistogram(it) => {
            let mut buckets =
                || Buckets { offset: rng.random_range(-8..8), bucket_counts: counts(rng, 6) };
            let sides = [buckets(), buckets()];
            it.count =
                it.zero_count + sides.iter().flat_map(|side| &side.bucket_counts).sum::<u64>();
            [it.positive, it.negative] = sides.map(Some);
            (it.scale, it.min, it.max) = (rng.random_range(-1..=8), None, None);
            it.exemplars.push(exemplar);
        }
        Point::Gauge(_) | Point::Summary(_) => {}
    }
}
