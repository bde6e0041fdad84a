//! Takes items through an embedded exporter and a mock to the ledger.

use std::sync::Arc;

use byoo_contract::{Provider, Signal};
use byoo_ledger::{Changes, Destination, Group, Ledger, SignalLedger};
use byoo_mocks::vendors::{Sink, store_in};
use byoo_mocks::workloads::{Generated, Reply, Traffic};
use byoo_sidecar::config::Node;
use byoo_sidecar::{Batch, exporters};
use byoo_wire::compression::Coding;
use byoo_wire::grpc;
use byoo_wire::otlp::{self, Item};
use bytes::Bytes;

/// The way to one provider.
pub struct Route {
    pub provider: Provider,
    traffic: Arc<Generated>,
    /// The exporter's type and settings. OTLP needs none: a batch is already its request.
    exporter: Option<(&'static str, Node)>,
}

impl Route {
    #[rustfmt::skip]
    pub fn new(provider: Provider, traffic: Arc<Generated>) -> Self {
        let exporter = match provider {
            Provider::AzureMonitor => Some(("azuremonitor", "{spaneventsenabled: true, connection_string: 'InstrumentationKey=k;IngestionEndpoint=https://v.test/base'}")),
            Provider::Datadog => Some(("datadog", "{api: {site: v.test, key: k}, metrics: {sums: {initial_cumulative_monotonic_value: keep}}}")),
            Provider::KratosThanos | Provider::Prometheus => Some(("prometheus_remote_write", "{endpoint: 'https://v.test/base'}")),
            Provider::Splunk => Some(("splunk_hec", "{endpoint: 'https://v.test', token: t}")),
            Provider::GrafanaCloud | Provider::Kratos | Provider::OtelCollector | Provider::ServiceNow => None,
        };
        let exporter = exporter.map(|(kind, settings)| (kind, Node::from_yaml(settings).unwrap()));
        Self { provider, traffic, exporter }
    }

    /// What the ledger finds when the items `ids` are acknowledged, and `exported` are sent on.
    pub fn findings(&self, ids: &[u32], exported: &[Item]) -> Vec<Group> {
        let (provider, signal, ledger) = (self.provider, self.traffic.signal(), Ledger::new(false));
        let items =
            ledger.open(SignalLedger::new(provider, self.traffic.clone(), Changes::default()));
        for &id in ids {
            items.request(id..id + 1);
            items.answer(id..id + 1, &Reply::Acknowledged);
        }
        let destination = Destination { name: "vendor".into(), provider, signals: vec![signal] };
        self.deliver(signal, exported, &*ledger.sink(Arc::new(destination)));
        ledger.close().groups
    }

    fn deliver(&self, signal: Signal, items: &[Item], sink: &dyn Sink) {
        let batch = Batch::admit(signal, otlp::encode_items(signal, items.to_vec())).unwrap();
        let store = |request| store_in(self.provider, signal, "/base", request, sink);
        let Some((kind, settings)) = &self.exporter else {
            return store(self.otlp_request(batch));
        };
        let (_, build) =
            exporters::FACTORIES.iter().find(|factory| factory.0.contains(kind)).unwrap();
        let mut exporter = build(settings, signal).unwrap();
        let requests = exporter.encoder.encode(&batch).requests.into_iter().map(|request| {
            let call = exporter.vendor.address(&request);
            let mut request = http::Request::post(call.url.path()).header("user-agent", "test");
            request.headers_mut().unwrap().extend(call.headers);
            request.body(call.body).unwrap()
        });
        requests.for_each(store);
    }

    fn otlp_request(&self, Batch { signal, bytes, .. }: Batch) -> http::Request<Bytes> {
        let (path, content_type, body) = if self.provider == Provider::ServiceNow {
            (
                otlp::grpc_path(signal).into(),
                "application/grpc",
                grpc::frame(&bytes, Coding::Identity),
            )
        } else if self.provider == Provider::Kratos {
            (
                "/base".into(),
                "application/json",
                otlp::json::request_from_admitted(signal, &bytes).into(),
            )
        } else {
            (format!("/base{}", otlp::http_path(signal)), "application/x-protobuf", bytes)
        };
        let request = http::Request::post(path).version(http::Version::HTTP_2);
        request.header("content-type", content_type).body(body).unwrap()
    }
}
