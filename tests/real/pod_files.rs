//! What a pod's collector finds on disk and in its environment, for tests that start one by hand.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use byoo_contract::launch::Environment;
use byoo_contract::{Provider, SecretValue};
use byoo_ledger::{Destination, Ledger};
use byoo_mocks::gateway::Gateway;
use byoo_mocks::pki::Authority;
use byoo_mocks::vendors::{Vendor, VendorOptions};

/// Sends whatever a collector exports, its own traces included, to a closed loopback port.
pub const NO_WAY_OUT: [(&str, &str); 4] = [
    ("HTTPS_PROXY", "http://127.0.0.1:1"),
    ("HTTP_PROXY", "http://127.0.0.1:1"),
    ("NO_PROXY", ""),
    ("OTEL_EXPORTER_OTLP_ENDPOINT", "http://127.0.0.1:1"),
];

/// A credential and an endpoint from each provider's mock.
pub struct PodFiles {
    accounts: BTreeMap<Provider, (String, SecretValue)>,
    ca_pem: String,
}

impl PodFiles {
    pub async fn new() -> Self {
        byoo_wire::transport::install_crypto_provider();
        let authority = Arc::new(Authority::new().expect("keys can be made"));
        let gateway = Gateway::start(authority.clone()).await.expect("loopback works");
        let open = |&provider: &Provider| {
            let (name, signals) =
                (format!("vendor-{}", provider as u8), provider.signals().to_vec());
            let address = Destination { name: name.clone(), provider, signals: signals.clone() };
            let sink = Ledger::new(false).sink(Arc::new(address));
            let options = VendorOptions { provider, name, signals, ..VendorOptions::default() };
            let vendor = Vendor::open(options, &gateway, sink).expect("the options are valid");
            (provider, (vendor.endpoint().to_owned(), vendor.secret()))
        };
        Self { accounts: Provider::ALL.iter().map(open).collect(), ca_pem: authority.ca_pem() }
    }

    pub fn endpoint(&self, provider: Provider) -> &str {
        &self.accounts[&provider].0
    }

    pub fn secret(&self, provider: Provider) -> SecretValue {
        self.accounts[&provider].1.clone()
    }

    pub fn write_service_account(&self, folder: &Path) {
        std::fs::create_dir_all(folder).expect("it is writable");
        for (file, content) in [("token", "token"), ("ca.crt", &self.ca_pem)] {
            std::fs::write(folder.join(file), content).expect("it is writable");
        }
    }
}

/// A sidecar's variables, with the ids that NVIDIA's examples use.
pub fn sidecar_environment(backend: &str, shape: &str, kind: &str) -> Environment {
    let mut variables = vec![
        ("NVCF_BACKEND_TYPE", if backend == "vm" { "gfn" } else { "non-gfn" }),
        ("NVCF_WORKLOAD_TYPE", shape),
        ("NVCF_NAMESPACE", "sr-fake-namespace"),
        ("NVCF_INSTANCE_ID", "fake-instance-id"),
        ("NVCF_CLUSTER_REGION", "fake-zone-name"),
        ("NVCF_ZONE_NAME", "fake-zone-name"),
    ];
    if kind == "task" {
        variables.push(("NVCT_TASK_ID", "taskid123"));
    } else {
        variables.push(("NVCF_FUNCTION_ID", "fake-function-id"));
        variables.push(("NVCF_FUNCTION_VERSION_ID", "fake-function-version-id"));
    }
    variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect()
}
