//! The settings that every exporter with a queue shares.

use std::time::Duration;

use byoo_contract::Period;
use byoo_wire::transport::{Identity, Proxies, Tls, Transport};
use http::HeaderMap;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::retry;
use crate::config::{ConfigError, Node, http_url, read_file, take_headers};
use crate::exporter::Defaults;
use crate::extensions::Extension;
use crate::processors::batch::Policy;
use crate::splice::Size;

/// A `timeout` of zero is no limit.
const UNLIMITED: Duration = Duration::from_hours(24 * 365);

/// The shared settings, with the exporter's defaults filled in.
pub struct Shared {
    pub(crate) timeout: Duration,
    pub(super) retry: retry::Policy,
    pub(super) capacity: usize,
    pub(super) sizer: Sizer,
    pub(crate) consumers: usize,
    pub(super) block: bool,
    pub(crate) headers: HeaderMap,
    /// How to gather and cut batches in front of the queue.
    pub batch: Option<Policy>,
    /// Whether the settings ask that whoever feeds the exporter wait for each result.
    pub synchronous: bool,
    tls: TlsSettings,
    proxy_url: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Sizer {
    Requests,
    Items,
    Bytes,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct QueueSettings {
    enabled: Option<bool>,
    num_consumers: Option<usize>,
    queue_size: Option<usize>,
    sizer: Option<Sizer>,
    block_on_overflow: bool,
    wait_for_result: bool,
    batch: Option<BatchSettings>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BatchSettings {
    flush_timeout: Option<Period>,
    sizer: Option<Sizer>,
    min_size: Option<usize>,
    #[serde(default)]
    max_size: usize,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct TlsSettings {
    ca_file: Option<String>,
    ca_pem: Option<String>,
    cert_file: Option<String>,
    cert_pem: Option<String>,
    key_file: Option<String>,
    key_pem: Option<String>,
    insecure: bool,
    insecure_skip_verify: bool,
    server_name_override: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Auth {
    authenticator: String,
}

impl Shared {
    const KEYS: [&str; 8] = [
        "timeout",
        "retry_on_failure",
        "sending_queue",
        "remote_write_queue",
        "tls",
        "headers",
        "auth",
        "proxy_url",
    ];

    /// Moves the shared settings out of an exporter's own.
    pub fn separate(settings: &mut Node) -> Node {
        let entries =
            Self::KEYS.into_iter().filter_map(|key| Some((key.into(), settings.take(key)?)));
        Node::Map(entries.collect())
    }

    /// Removes `sending_queue` from an exporter that needs no queue, and checks it.
    pub fn check_queue(settings: &mut Node) -> Result<(), ConfigError> {
        settings.take_as::<QueueSettings>("sending_queue").map(drop)
    }

    /// Reads what [`Shared::separate`] gave. `extensions` are those that the service enables.
    pub fn read(
        mut node: Node,
        defaults: Defaults,
        extensions: &IndexMap<String, Extension>,
    ) -> Result<Self, ConfigError> {
        let mut headers = take_headers(&mut node)?;
        if let Some(Auth { authenticator }) = node.take_as("auth")? {
            let Some(Extension::Credential(name, value)) = extensions.get(&authenticator) else {
                let problem =
                    format!("`service.extensions` has no authenticator `{authenticator}`");
                return Err(ConfigError::at("auth", problem));
            };
            headers.insert(name, value.clone());
        }
        let proxy_url: Option<String> = node.take_as("proxy_url")?;
        proxy_url.as_ref().map(|url| http_url("proxy_url", url)).transpose()?;

        let queue = node.take_as::<Option<QueueSettings>>("remote_write_queue")?;
        let queue = queue.or(node.take_as("sending_queue")?).unwrap_or_default();
        let (capacity, consumers) =
            (queue.queue_size.unwrap_or(1000), queue.num_consumers.unwrap_or(10));
        let problem = "`queue_size` and `num_consumers` must be above zero";
        ConfigError::unless(capacity > 0 && consumers > 0, "sending_queue", problem)?;
        let batch = queue.batch.map(|batch| batch.policy(queue.sizer)).transpose();
        let disabled = queue.enabled == Some(false);
        let synchronous = disabled || queue.wait_for_result;

        let timeout =
            node.take_as::<Option<Period>>("timeout")?.map_or(defaults.timeout, |period| period.0);
        let retry =
            node.take_as::<retry::Settings>("retry_on_failure")?.policy(defaults.first_retry);
        Ok(Self {
            timeout: if timeout.is_zero() { UNLIMITED } else { timeout },
            retry: retry.map_err(|error| error.within("retry_on_failure"))?,
            capacity: if disabled { 1 } else { capacity },
            sizer: queue.sizer.filter(|_| !disabled).unwrap_or(Sizer::Requests),
            consumers: if defaults.ordered || synchronous { 1 } else { consumers },
            block: disabled || queue.block_on_overflow,
            headers,
            batch: batch.map_err(|error| error.within("batch").within("sending_queue"))?,
            synchronous,
            tls: node.take_as("tls")?,
            proxy_url,
        })
    }

    /// The settings in force, for `print-config`, with the queue's under `queue_key`.
    pub fn effective(&self, queue_key: &str) -> Value {
        let batch = self.batch.map(|Policy { timeout, enough, most }| {
            let most = Some(most.items.min(most.bytes)).filter(|&most| most != usize::MAX);
            let least = enough.items.min(enough.bytes);
            json!({ "flush_timeout": Period(timeout), "min_size": least, "max_size": most.unwrap_or(0) })
        });
        json!({
            "timeout": Period(if self.timeout == UNLIMITED { Duration::ZERO } else { self.timeout }),
            "retry_on_failure": self.retry.effective(),
            queue_key: {
                "batch": batch,
                "block_on_overflow": self.block,
                "num_consumers": self.consumers,
                "queue_size": self.capacity,
                "sizer": self.sizer,
                "wait_for_result": self.synchronous,
            },
        })
    }

    /// Whether gRPC goes without TLS.
    pub(super) fn is_insecure(&self) -> bool {
        self.tls.insecure && self.tls.ca_file.is_none() && self.tls.ca_pem.is_none()
    }

    /// Reads the TLS files.
    pub(super) fn transport(&self) -> Result<Transport, ConfigError> {
        let pem = |file: &Option<String>, inline: &Option<String>| {
            let text =
                file.as_ref().map(read_file).transpose().map_err(|error| error.within("tls"))?;
            Ok::<_, ConfigError>(text.or_else(|| inline.clone()).map(String::into_bytes))
        };
        let it = &self.tls;
        let identity = match (pem(&it.cert_file, &it.cert_pem)?, pem(&it.key_file, &it.key_pem)?) {
            (Some(certificate_pem), Some(key_pem)) => Some(Identity { certificate_pem, key_pem }),
            (None, None) => None,
            _ => {
                return Err(ConfigError::at(
                    "tls",
                    "give both a certificate and a key, or neither",
                ));
            }
        };
        Ok(Transport {
            proxies: self.proxy_url.as_deref().map_or_else(Proxies::from_env, Proxies::all),
            tls: Tls {
                roots_pem: pem(&it.ca_file, &it.ca_pem)?,
                identity,
                server_name: it.server_name_override.clone(),
                skip_verify: it.insecure_skip_verify,
                ..Tls::default()
            },
        })
    }
}

impl BatchSettings {
    fn policy(self, queue_sizer: Option<Sizer>) -> Result<Policy, ConfigError> {
        let size = match self.sizer.or(queue_sizer).unwrap_or(Sizer::Items) {
            Sizer::Items => Size::items,
            Sizer::Bytes => Size::bytes,
            Sizer::Requests => return Err(ConfigError::at("sizer", "use `items` or `bytes`")),
        };
        let least = self.min_size.unwrap_or(8192);
        let most = if self.max_size == 0 { usize::MAX } else { self.max_size };
        ConfigError::unless(most >= least, "max_size", "it cannot be less than `min_size`")?;
        let timeout = self.flush_timeout.map_or(Duration::from_millis(200), |period| period.0);
        Ok(Policy { timeout, enough: size(least), most: size(most) })
    }
}
