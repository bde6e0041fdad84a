//! The overlay: all that the harness changes in a collector's config. None of it alters
//! telemetry, and each report lists what was applied.

use std::collections::BTreeSet;
use std::net::IpAddr;

use byoo_contract::ports;
use serde_json::{Map, Value, json};

use crate::config::{Config, type_of};
use crate::exporter_types::{GRPC, REMOTE_WRITE, slow_to_retry};
use crate::subject::Subject;

/// Components that a subject may lack, because they never touch what is exported.
pub(crate) const DISPENSABLE: [&str; 8] = [
    "cgroup_runtime",
    "cgroupruntime",
    "healthcheckv2",
    "health_check",
    "pprof",
    "zpages",
    "debug",
    "nop",
];

/// The variables that keep the Datadog exporter away from cloud metadata services.
pub const NO_CLOUD_DISCOVERY: [(&str, &str); 2] =
    [("AWS_EC2_METADATA_DISABLED", "true"), ("GCE_METADATA_HOST", "127.0.0.1:1")];

/// The host name that Datadog exporters fall back on.
pub const DATADOG_HOSTNAME: &str = "sidecar-host";

/// The changes that depend on what a case tests.
#[derive(Debug, Clone, Copy, Default)]
pub struct Rules {
    /// When the subject scrapes.
    pub scrapes: Scrapes,
    /// Leaves the exporters' timeouts alone, for a case that tests them.
    pub keeps_timeouts: bool,
    /// Leaves their retry intervals alone, for a case whose result could depend on them.
    pub keeps_retries: bool,
    /// Whether a fault ends or refuses connections.
    pub breaks_connections: bool,
}

/// When a subject scrapes.
#[derive(Debug, Clone, Copy, Default)]
pub enum Scrapes {
    /// As its config says.
    #[default]
    AsWritten,
    /// At once and then every second, for a case that waits for scraped series.
    EverySecond,
    /// Never, so that a fault meets the workload's items rather than a scrape's.
    Off,
}

/// A config, with the changes that adapt it to a run.
#[derive(Debug, Clone, Default)]
pub struct Overlay {
    /// The config.
    pub config: Config,
    /// What has been changed.
    pub applied: BTreeSet<String>,
    /// The parts of the config that those changes keep from being tested.
    pub unobserved: BTreeSet<String>,
}

/// Puts `value` at `path`, making mappings on the way. Returns whether that changed anything.
pub fn set(settings: &mut Value, path: &[&str], value: Value) -> bool {
    let slot = path.iter().fold(settings, |parent, &key| {
        if !parent.is_object() {
            *parent = Map::new().into();
        }
        &mut parent[key]
    });
    std::mem::replace(slot, value) != *slot
}

impl Overlay {
    /// Starts with no changes.
    pub fn new(config: Value) -> Self {
        Self { config: Config(config), ..Self::default() }
    }

    /// Edits each such component, and notes `change` if any edit says that it changed something.
    fn edit(
        &mut self,
        change: &str,
        section: &str,
        types: &[&str],
        mut edit: impl FnMut(&mut Value) -> bool,
    ) {
        let all = self.config.get_mut(section).and_then(Value::as_object_mut).into_iter().flatten();
        for (_, settings) in all.filter(|(id, _)| types.contains(&type_of(id))) {
            if edit(settings) {
                self.applied.insert(change.into());
            }
        }
    }

    /// Applies the changes that one case asks for.
    pub(crate) fn apply(&mut self, rules: Rules, subject: &Subject) {
        if !rules.keeps_retries {
            self.hasten_retries(subject);
        }
        if !rules.keeps_timeouts {
            self.lengthen_timeouts(subject);
        }
        match rules.scrapes {
            Scrapes::AsWritten => {}
            Scrapes::EverySecond => self.hasten_scrapes(),
            Scrapes::Off => self.stop_scrapes(),
        }
    }

    /// Fits the config to a short run, and to a pod that has no namespaces but the address `pod`.
    pub fn fit_to(&mut self, pod: IpAddr, subject: &Subject) {
        self.share_network(pod);
        self.hasten_retries(subject);
        self.forbid_cloud_discovery();
    }

    /// Fits the config to a pod that has no namespaces but the address `pod`.
    pub(crate) fn share_network(&mut self, pod: IpAddr) {
        self.listen_on(pod);
        self.edit_scrape_jobs("scrapes go through the gateway", |job| {
            set(job, &["proxy_from_environment"], true.into())
        });
    }

    /// Keeps Datadog's exporter from asking cloud metadata services for a host name.
    pub fn forbid_cloud_discovery(&mut self) {
        self.edit(
            "cloud discovery is off in Datadog exporters",
            "exporters",
            &["datadog"],
            |exporter| {
                let unnamed = exporter.get("hostname").is_none();
                (unnamed && set(exporter, &["hostname"], DATADOG_HOSTNAME.into()))
                    | set(exporter, &["host_metadata", "enabled"], false.into())
                    | set(exporter, &["hostname_detection_timeout"], "1ns".into())
            },
        );
    }

    /// Rendered configs follow `OTEL_POD_IP` already. A user's own are moved to the sidecar's ports.
    fn listen_on(&mut self, pod: IpAddr) {
        const CHANGE: &str = "listeners use the pod's loopback address and the sidecar's ports";
        let listen = |it: &mut Value, port: u16| {
            let follows_pod = it["endpoint"].as_str().is_some_and(|at| at.contains("OTEL_POD_IP"));
            !follows_pod && set(it, &["endpoint"], format!("{pod}:{port}").into())
        };
        // Only the first receiver gets the workload's traffic.
        let mut offset = 0;
        self.edit(CHANGE, "receivers", &["otlp"], |receiver| {
            let mut changed = false;
            for (protocol, port) in [("grpc", ports::OTLP_GRPC), ("http", ports::OTLP_HTTP)] {
                let settings = receiver.get_mut("protocols").and_then(|all| all.get_mut(protocol));
                changed |=
                    settings.is_some_and(|protocol| listen(protocol, port.saturating_add(offset)));
            }
            offset = offset.saturating_add(2);
            changed
        });
        self.edit(CHANGE, "extensions", &["health_check", "healthcheckv2"], |extension| {
            match extension.get_mut("http") {
                Some(http) => listen(http, ports::HEALTH),
                None => listen(extension, ports::HEALTH),
            }
        });
        self.edit(CHANGE, "extensions", &["pprof"], |extension| listen(extension, 1777));
        self.edit(CHANGE, "extensions", &["zpages"], |extension| listen(extension, 55679));
        self.edit(CHANGE, "exporters", &["prometheus"], |exporter| {
            listen(exporter, ports::METRIC_SUBSET)
        });
        let own = self.config.pointer("/service/telemetry/metrics").unwrap_or(&Value::Null);
        if !own.to_string().contains("OTEL_POD_IP") && own["level"] != "none" {
            let page = json!({ "host": pod.to_string(), "port": ports::COLLECTOR_METRICS });
            let readers = json!([{ "pull": { "exporter": { "prometheus": page } } }]);
            set(&mut self.config, &["service", "telemetry", "metrics", "readers"], readers);
            self.applied.insert(CHANGE.into());
        }
    }

    fn edit_scrape_jobs(&mut self, change: &str, edit: impl Fn(&mut Value) -> bool) {
        self.edit(change, "receivers", &["prometheus"], |receiver| {
            let jobs = receiver.pointer_mut("/config/scrape_configs").and_then(Value::as_array_mut);
            jobs.into_iter().flatten().fold(false, |any, job| edit(job) | any)
        });
    }

    /// Outside a pod, discovery has to be told where the Kubernetes API and its credentials are.
    pub(crate) fn discover_nodes_at(&mut self, server: &str, service_account: &str) {
        self.edit_scrape_jobs("node discovery names the simulated Kubernetes API", |job| {
            let all = job.get_mut("kubernetes_sd_configs").and_then(Value::as_array_mut);
            let in_cluster =
                all.into_iter().flatten().filter(|discovery| discovery["api_server"].is_null());
            in_cluster.fold(false, |any, it| {
                any | set(it, &["api_server"], server.into())
                    | set(it, &["bearer_token_file"], format!("{service_account}/token").into())
                    | set(
                        it,
                        &["tls_config", "ca_file"],
                        format!("{service_account}/ca.crt").into(),
                    )
                    | set(it, &["proxy_from_environment"], true.into())
            })
        });
    }

    /// Rendered configs fall back on `localhost:4317`, which is no server of the run's, and a real
    /// Collector holds up its shutdown to retry there.
    pub(crate) fn keep_own_traces_in(&mut self) {
        let own = self.config.pointer_mut("/service/telemetry").and_then(Value::as_object_mut);
        if own.and_then(|telemetry| telemetry.remove("traces")).is_some() {
            self.applied
                .insert("the collector's own traces are off, as nothing receives them".into());
            self.unobserved.insert("the collector's own traces".into());
        }
    }

    fn stop_scrapes(&mut self) {
        let pipelines =
            self.config.pointer_mut("/service/pipelines").and_then(Value::as_object_mut);
        let is_scraper = |id: &Value| id.as_str().map(type_of) == Some("prometheus");
        for (_, pipeline) in pipelines.into_iter().flatten() {
            if let Some(Value::Array(receivers)) = pipeline.get_mut("receivers")
                && receivers.iter().any(is_scraper)
                && !receivers.iter().all(is_scraper)
            {
                receivers.retain(|id| !is_scraper(id));
                self.applied
                    .insert("scrapes are off where a fault must meet the workload's items".into());
            }
        }
    }

    /// For a case that waits for scraped series.
    pub fn hasten_scrapes(&mut self) {
        const CHANGE: &str = "scrapes start at once and repeat every second";
        self.edit_scrape_jobs(CHANGE, |job| {
            set(job, &["scrape_interval"], "1s".into()) | set(job, &["scrape_timeout"], "1s".into())
        });
        self.edit(CHANGE, "receivers", &["prometheus"], |receiver| {
            set(receiver, &["discovery_reload_on_startup"], true.into())
        });
    }

    /// On a starved machine a mock can take longer to reply than these exporters wait, and their
    /// second attempt would read as a duplicate.
    fn lengthen_timeouts(&mut self, subject: &Subject) {
        let mut exporters = [GRPC, ["splunk_hec", "datadog"]].concat();
        if subject.is_embedded() {
            // In some releases the real exporter's timeout also ends its retries, so it is under test.
            exporters.extend(REMOTE_WRITE);
        }
        self.edit("exporters wait 30 s for a reply", "exporters", &exporters, |exporter| {
            exporter["timeout"].is_null() && set(exporter, &["timeout"], "30s".into())
        });
    }

    /// Intervals that a config sets are part of what is being tested, so they stay.
    fn hasten_retries(&mut self, subject: &Subject) {
        let exporters = slow_to_retry(subject);
        self.edit("retries start after 200 ms, not 5 s", "exporters", &exporters, |exporter| {
            let retry = &exporter["retry_on_failure"];
            retry["initial_interval"].is_null()
                && retry["max_interval"].is_null()
                && set(exporter, &["retry_on_failure", "initial_interval"], "200ms".into())
                && set(exporter, &["retry_on_failure", "max_interval"], "500ms".into())
        });
    }

    /// Points every path below the in-cluster folder `from` at `to`.
    pub fn move_folder(&mut self, from: &str, to: &str) {
        fn visit(value: &mut Value, from: &str, to: &str) -> bool {
            match value {
                Value::String(text) if text.contains(from) => {
                    *text = text.replace(from, to);
                    true
                }
                Value::Array(all) => {
                    all.iter_mut().fold(false, |any, it| visit(it, from, to) | any)
                }
                Value::Object(all) => {
                    all.values_mut().fold(false, |any, it| visit(it, from, to) | any)
                }
                _ => false,
            }
        }
        if visit(&mut self.config, from, to) {
            self.applied.insert(format!("{from} is a folder of the run"));
        }
    }

    /// Removes the components of a type that the subject lacks, if they are dispensable.
    /// Returns whether that changed the config.
    pub fn do_without(&mut self, kind: &str) -> bool {
        if !DISPENSABLE.contains(&kind) {
            return false;
        }
        let before = self.config.clone();
        for section in ["extensions", "exporters"] {
            if let Some(Value::Object(all)) = self.config.get_mut(section) {
                all.retain(|id, _| type_of(id) != kind);
            }
        }
        let unlist = |list: Option<&mut Value>| {
            if let Some(Value::Array(ids)) = list {
                ids.retain(|id| id.as_str().map(type_of) != Some(kind));
            }
        };
        unlist(self.config.pointer_mut("/service/extensions"));
        let pipelines =
            self.config.pointer_mut("/service/pipelines").and_then(Value::as_object_mut);
        pipelines
            .into_iter()
            .flatten()
            .for_each(|(_, pipeline)| unlist(pipeline.get_mut("exporters")));
        let was_removed = self.config != before;
        if was_removed {
            self.applied.insert(format!("`{kind}` is left out, as the subject lacks it"));
            self.unobserved.insert(format!("the component `{kind}`, which the subject lacks"));
        }
        was_removed
    }
}
