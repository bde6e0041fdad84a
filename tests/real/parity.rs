//! The embedded pipeline and the real Collector get the same YAML and the same seeded traffic.
//! What the vendor mocks decode must agree on every field, but for the documented differences.

mod allowed;
mod comparison;
mod corpus;

use std::collections::BTreeSet;
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use byoo_contract::launch::{Destination, Environment, Telemetries};
use byoo_contract::{Protocol, Provider, SecretValue, Signal, ports};
use byoo_mocks::gateway::Gateway;
use byoo_mocks::pki::Authority;
use byoo_mocks::vendors::{Record, Vendor, VendorOptions};
use byoo_renderer::{Secrets, Settings};
use byoo_scenario::DEFAULT_SEED;
use byoo_subject::overlay::{NO_CLOUD_DISCOVERY, Overlay};
use byoo_wire::otlp::Item;
use serde_json::json;

use self::comparison::{Mismatch, compare, index};
use crate::backend::{Backend, Store, loopback_address};
use crate::support::{BYOO, Folder, provided};

const NAME: &str = "parity";

/// Azure Monitor's words for an empty message, and Grafana Cloud's for items past its limits.
const EXPECTED_REFUSALS: [&str; 4] = ["missing or empty", "temporality", "labels", "metadata"];

/// One provider and signal, with the config and secret that both subjects get.
struct Cell {
    provider: Provider,
    signal: Signal,
    authority: Arc<Authority>,
    secret: Option<SecretValue>,
    config: Option<String>,
    ip: std::net::Ipv4Addr,
    folder: Folder,
}

impl Cell {
    fn environment(&self) -> Environment {
        let folder = self.folder.path().display().to_string();
        let variables = [
            ("NVCF_BACKEND_TYPE", "non-gfn"),
            ("NVCF_WORKLOAD_TYPE", "container"),
            ("NVCF_INSTANCE_ID", "0-sr-1"),
            ("NVCF_NAMESPACE", "tenant"),
            ("NVCF_FUNCTION_ID", "function-1"),
            ("NVCF_FUNCTION_VERSION_ID", "version-1"),
            ("NCA_ID", "account-1"),
            ("ESS_SECRETS_PATH", &folder),
            ("OTEL_POD_IP", &self.ip.to_string()),
            ("SSL_CERT_FILE", &format!("{folder}/roots.pem")),
        ];
        variables
            .into_iter()
            .chain(NO_CLOUD_DISCOVERY)
            .map(|(name, it)| (name.into(), it.into()))
            .collect()
    }

    /// BYOO's own config, without the parts that add telemetry of their own.
    fn render(&self, vendor: &Vendor) -> String {
        let (provider, endpoint) = (self.provider, vendor.endpoint().into());
        let destination =
            Destination { protocol: Protocol::Http, provider, endpoint, name: NAME.into() };
        let key = format!("{}Telemetry", self.signal.lowercase());
        let telemetries: Telemetries = serde_json::from_value(json!({ key: destination })).unwrap();
        let secrets: Secrets = [(NAME.into(), vendor.secret())].into_iter().collect();
        secrets.write(self.folder.path()).unwrap();
        self.folder.write("roots.pem", self.authority.ca_pem());
        let settings = Settings::from_env(&self.environment()).unwrap();
        let mut overlay =
            Overlay::new(json!(byoo_renderer::render(&telemetries, &settings, &secrets).unwrap()));
        overlay.fit_to(self.ip.into(), &byoo_subject::Subject::Embedded);
        overlay.do_without("cgroup_runtime");
        let mut config = overlay.config.0;
        config["receivers"].as_object_mut().unwrap().retain(|id, _| id == "otlp");
        config["service"]["pipelines"][self.signal.lowercase()]["receivers"] = json!(["otlp"]);
        // Grafana Cloud would refuse all the spans in one batch, and the Collector cannot split it.
        config["processors"]["batch"]["send_batch_size"] = json!(corpus::PER_REQUEST);
        config["processors"]["batch"]["send_batch_max_size"] = json!(corpus::PER_REQUEST);
        serde_saphyr::to_string(&config).unwrap()
    }

    /// What the vendor stores of `requests`, once `is_complete` says so and the subject has ended.
    async fn deliver(
        &mut self,
        mut subject: Command,
        requests: &[Vec<Item>],
        is_complete: impl Fn(&[Record]) -> bool,
    ) -> Vec<Record> {
        let (gateway, store) =
            (Gateway::start(self.authority.clone()).await.unwrap(), Arc::<Store>::default());
        let (provider, signals, secret) = (self.provider, vec![self.signal], self.secret.clone());
        let options = VendorOptions { provider, signals, secret, ..VendorOptions::default() };
        let vendor = Vendor::open(options, &gateway, store.clone()).unwrap();
        let config = self.config.take().unwrap_or_else(|| self.render(&vendor));
        subject.arg("--config").arg(self.folder.write("config.yaml", &config));
        (self.secret, self.config) = (Some(vendor.secret()), Some(config));

        subject.env_clear().envs(self.environment()).env("HTTPS_PROXY", gateway.proxy_url());
        let mut subject =
            Backend::start(subject, Folder::new(), self.ip, &[ports::OTLP_HTTP, ports::HEALTH]);
        for items in requests {
            subject.export(ports::OTLP_HTTP, self.signal, items.clone()).await;
        }
        let deadline = Instant::now() + Duration::from_secs(40);
        let mut judged = None;
        while Instant::now() < deadline {
            let count = Some(store.count());
            if std::mem::replace(&mut judged, count) != count && is_complete(&store.records()) {
                break;
            }
            tokio::time::sleep(Duration::from_millis(250)).await;
        }
        subject.stop();
        gateway.drain().await;
        // What one subject has refused and the other has not shows as a mismatch.
        let mut refusals = store.refusals();
        refusals.retain(|reason| !EXPECTED_REFUSALS.iter().any(|words| reason.contains(words)));
        assert_eq!(refusals, [""; 0], "{provider} refused {}:\n{}", self.signal, subject.log());
        store.records()
    }
}

async fn mismatches(provider: Provider, signal: Signal, seed: u64) -> Vec<Mismatch> {
    let (authority, ip) = (Arc::new(Authority::new().unwrap()), loopback_address());
    let mut cell =
        Cell { provider, signal, authority, secret: None, config: None, ip, folder: Folder::new() };
    let corpus = corpus::Corpus::new(signal, seed);
    let mut embedded = Command::new(BYOO);
    embedded.arg("collector");
    // It drains when it is stopped. The real one does not, so it is waited for.
    let ours = cell.deliver(embedded, &corpus.requests, |_| true).await;
    assert!(ours.len() > corpus.kinds.len() / 2, "{provider} stored only {} {signal}", ours.len());
    let ours = index(&ours);
    let differences = |theirs: &[Record]| compare(&corpus.kinds, &ours, &index(theirs));
    let is_complete = |theirs: &[Record]| {
        differences(theirs).iter().all(|difference| {
            !difference.is_only_ours() || allowed::find(provider, difference).is_some()
        })
    };
    differences(
        &cell
            .deliver(Command::new(provided("BYOO_TEST_COLLECTOR")), &corpus.requests, is_complete)
            .await,
    )
}

fn agrees(provider: Provider) {
    let seed = std::env::var("BYOO_SEED").map_or(DEFAULT_SEED, |seed| seed.parse().unwrap());
    let runtime = byoo::internal::runtime().unwrap();
    let (mut occurred, mut unexplained) = (BTreeSet::new(), Vec::new());
    for &signal in provider.signals() {
        for mismatch in runtime.block_on(mismatches(provider, signal, seed)) {
            match allowed::find(provider, &mismatch) {
                Some(name) => drop(occurred.insert(name)),
                None => unexplained.push(mismatch),
            }
        }
    }
    let count = unexplained.len();
    let mut sorts = BTreeSet::new();
    unexplained.retain(|difference| {
        sorts.insert(if difference.field.is_empty() {
            difference.kind.clone()
        } else {
            difference.field.clone()
        })
    });
    let examples: Vec<_> = unexplained.iter().take(40).map(ToString::to_string).collect();
    assert!(count == 0, "{count} mismatches with seed {seed}, such as:\n{}", examples.join("\n"));
    if seed == DEFAULT_SEED {
        assert_eq!(
            occurred,
            allowed::names(provider),
            "a difference that has gone must leave the list"
        );
    }
}

macro_rules! parity {
    ($($test:ident: $provider:ident,)*) => {$(
        #[test]
        #[ignore = "needs a real Collector"]
        fn $test() {
            agrees(Provider::$provider);
        }
    )*};
}

parity! {
    azure_monitor: AzureMonitor,
    datadog: Datadog,
    grafana_cloud: GrafanaCloud,
    kratos: Kratos,
    kratos_thanos: KratosThanos,
    otel_collector: OtelCollector,
    prometheus: Prometheus,
    servicenow: ServiceNow,
    splunk: Splunk,
}

#[test]
fn every_allowed_difference_is_documented() {
    let manual = include_str!("../../docs/differences.md");
    for name in Provider::ALL.iter().flat_map(|&provider| allowed::names(provider)) {
        assert!(manual.contains(&format!("| {name} |")), "{name}");
    }
}
