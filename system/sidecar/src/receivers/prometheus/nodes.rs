//! Finds a cluster's nodes through the Kubernetes API.

use std::path::Path;
use std::time::Duration;

use byoo_wire::transport::Proxies;
use reqwest::Url;
use serde::Deserialize;

use super::http::{Client, FetchError, HttpSettings, TlsFiles};
use super::relabel::{Labels, set};
use crate::config::{ConfigError, Node};

const SERVICE_ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";
/// Limit: the list of a cluster's nodes. Past it: the known nodes stay.
const LIST_LIMIT: usize = 128 << 20;
const LIST_TIMEOUT: Duration = Duration::from_secs(30);
/// The kinds of address that a node is scraped at, best first.
const ADDRESS_TYPES: &[&str] =
    &["InternalIP", "InternalDNS", "ExternalIP", "ExternalDNS", "LegacyHostIP", "Hostname"];

/// One entry of `kubernetes_sd_configs`.
pub(super) struct NodeDiscovery {
    /// `None` in a configuration that is meant for a pod, when this process is not in one.
    api: Option<(Url, Client)>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Role {
    Node,
}

impl NodeDiscovery {
    pub fn read(mut node: Node) -> Result<Self, ConfigError> {
        let role: Option<Role> = node.take_as("role")?;
        ConfigError::unless(role.is_some(), "role", "must be set")?;
        let server = match node.take_as::<Option<String>>("api_server")? {
            Some(server) => Some((server, HttpSettings::take(&mut node)?)),
            None => in_cluster(),
        };
        node.finish()?;
        let connect = |(server, settings): (String, HttpSettings)| {
            // Any version will do, so the API server can answer from its cache.
            let url = format!("{}/api/v1/nodes?resourceVersion=0", server.trim_end_matches('/'));
            let url = url.parse().map_err(|error| ConfigError::at("api_server", error))?;
            Ok::<_, ConfigError>((url, settings.client()?))
        };
        Ok(Self { api: server.map(connect).transpose()? })
    }

    /// The labels of each node that has an address, or why they are not known.
    pub async fn list(&self) -> Result<Vec<Labels>, String> {
        let (url, client) = self.api.as_ref().ok_or("KUBERNETES_SERVICE_HOST is not set")?;
        let page =
            client.get(url.clone(), LIST_LIMIT, |request| request.timeout(LIST_TIMEOUT)).await;
        let page = page.map_err(|error: FetchError| error.to_string())?;
        let list: NodeList =
            serde_json::from_slice(&page.body).map_err(|error| error.to_string())?;
        Ok(list.items.iter().filter_map(ClusterNode::labels).collect())
    }
}

fn in_cluster() -> Option<(String, HttpSettings)> {
    let host = std::env::var("KUBERNETES_SERVICE_HOST").ok()?;
    let port = std::env::var("KUBERNETES_SERVICE_PORT").ok()?;
    let account = Path::new(SERVICE_ACCOUNT);
    let settings = HttpSettings {
        token_file: Some(account.join("token")),
        tls: TlsFiles { ca_file: Some(account.join("ca.crt")), ..TlsFiles::default() },
        proxies: Proxies::from_env(),
    };
    Some((format!("https://{}", join_host_port(&host, &port)), settings))
}

fn join_host_port(host: &str, port: &str) -> String {
    if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") }
}

#[derive(Deserialize)]
struct NodeList {
    items: Vec<ClusterNode>,
}

#[derive(Deserialize)]
struct ClusterNode {
    metadata: Metadata,
    #[serde(default)]
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    name: String,
    labels: Labels,
    annotations: Labels,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    addresses: Vec<Address>,
    daemon_endpoints: serde_json::Value,
}

#[derive(Deserialize)]
struct Address {
    r#type: String,
    address: String,
}

impl ClusterNode {
    fn labels(&self) -> Option<Labels> {
        let Self { metadata, status } = self;
        let of_type = |kind: &&str| status.addresses.iter().find(|address| address.r#type == *kind);
        let host = &ADDRESS_TYPES.iter().find_map(of_type)?.address;
        let port = status.daemon_endpoints["kubeletEndpoint"]["Port"].as_u64().unwrap_or_default();
        let mut labels = Labels::new();
        set(&mut labels, "__address__", join_host_port(host, &port.to_string()));
        set(&mut labels, "instance", &metadata.name);
        let mut describe = |key: String, value: &str| {
            let key = key.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            set(&mut labels, format!("__meta_kubernetes_node_{key}"), value);
        };
        describe("name".into(), &metadata.name);
        for Address { r#type, address } in status.addresses.iter().rev() {
            describe(format!("address_{type}"), address);
        }
        for (kind, entries) in [("label", &metadata.labels), ("annotation", &metadata.annotations)]
        {
            for (key, value) in entries {
                describe(format!("{kind}_{key}"), value);
                describe(format!("{kind}present_{key}"), "true");
            }
        }
        Some(labels)
    }
}
