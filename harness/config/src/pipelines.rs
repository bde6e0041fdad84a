//! Follows a config's pipelines and connectors, from the receiver that the workload sends to, to
//! each exporter.

use std::collections::{BTreeMap, BTreeSet};

use byoo_contract::{Protocol, Signal};
use serde_json::Value;

use crate::tree::{entries, strings, text, type_of, visit_scalars};

/// Processors that hold or refuse items, and never change one.
const PASSIVE: [&str; 2] = ["batch", "memory_limiter"];
/// Processors that change items, and drop none.
const NEVER_DROP: [&str; 9] = [
    "attributes",
    "k8s_attributes",
    "k8sattributes",
    "redaction",
    "resource",
    "resource_detection",
    "resourcedetection",
    "span",
    "groupbyattrs",
];
/// Connectors that make new items even between pipelines of one signal.
const SUMMARISING: [&str; 4] = ["count", "signal_to_metrics", "signaltometrics", "sum"];

/// Each protocol of an OTLP receiver, with its key and its usual port.
const PROTOCOLS: [(Protocol, &str, u16); 2] =
    [(Protocol::Http, "http", 4318), (Protocol::Grpc, "grpc", 4317)];

/// The OTLP receiver that gets the workload's items of one signal.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Inlet {
    /// Its id.
    pub receiver: String,
    /// The port of each protocol that needs no TLS or credential, HTTP first.
    pub ports: Vec<(Protocol, u16)>,
    /// The signal's path over HTTP.
    pub path: String,
}

/// What reaches one point of a config, and what it has passed.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Flow {
    /// Whether the workload's items do.
    pub has_items: bool,
    /// The signals from whose items a connector derives something that does.
    pub derived_from: BTreeSet<Signal>,
    /// The processors on their way that may change or drop them.
    pub processors: BTreeSet<String>,
    /// The connectors on their way.
    pub connectors: BTreeSet<String>,
    /// The receivers, besides the workload's, whose telemetry may arrive too.
    pub other_receivers: BTreeSet<String>,
}

impl Flow {
    pub(crate) fn join(&mut self, other: &Self) {
        self.has_items |= other.has_items;
        self.derived_from.extend(&other.derived_from);
        self.processors.extend(other.processors.iter().cloned());
        self.connectors.extend(other.connectors.iter().cloned());
        self.other_receivers.extend(other.other_receivers.iter().cloned());
    }

    /// Whether anything that comes of the workload's items reaches it.
    pub fn is_fed(&self) -> bool {
        self.has_items || self.has_derived()
    }

    /// Whether something reaches it that a connector derives.
    pub fn has_derived(&self) -> bool {
        !self.derived_from.is_empty()
    }

    /// Whether a component on the way may be meant to change items.
    pub fn may_change(&self) -> bool {
        !self.processors.is_empty() || self.may_drop()
    }

    /// Whether one may be meant to drop, repeat or make them.
    pub fn may_drop(&self) -> bool {
        self.processors.iter().any(|id| !NEVER_DROP.contains(&type_of(id)))
            || self.connectors.iter().any(|id| type_of(id) != "forward")
    }
}

pub struct Pipeline<'a> {
    pub id: &'a str,
    /// Profiles have none.
    pub signal: Option<Signal>,
    pub settings: &'a Value,
    /// What leaves it.
    pub flow: Flow,
}

impl<'a> Pipeline<'a> {
    pub fn all(config: &'a Value) -> Vec<Self> {
        let pipeline = |(id, settings): (&'a String, _)| Self {
            id,
            signal: Signal::ALL.iter().copied().find(|signal| signal.lowercase() == type_of(id)),
            settings,
            flow: Flow::default(),
        };
        entries(&config["service"]["pipelines"]).map(pipeline).collect()
    }

    pub fn list(&self, section: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        strings(&self.settings[section])
    }
}

pub fn is_connector(config: &Value, id: &str) -> bool {
    config["connectors"].get(id).is_some()
}

/// For each signal, the OTLP receiver that is in most of its pipelines.
pub fn inlets(config: &Value, pipelines: &[Pipeline]) -> BTreeMap<Signal, Inlet> {
    let of_signal = |&signal: &Signal| {
        let used = pipelines.iter().filter(|pipeline| pipeline.signal == Some(signal));
        let used: Vec<_> = used.flat_map(|pipeline| pipeline.list("receivers")).collect();
        let open = used.iter().rev().filter_map(|id| inlet(config, id, signal));
        let best = open.max_by_key(|inlet| used.iter().filter(|id| **id == inlet.receiver).count());
        Some((signal, best?))
    };
    Signal::ALL.iter().filter_map(of_signal).collect()
}

fn inlet(config: &Value, id: &str, signal: Signal) -> Option<Inlet> {
    let protocols = &config["receivers"][id]["protocols"];
    let port = |(protocol, key, usual)| {
        let settings: &Value = protocols.get(key)?;
        let is_open = settings["tls"]["cert_file"].is_null() && settings["auth"].is_null();
        is_open.then(|| (protocol, port_of(&settings["endpoint"]).unwrap_or(usual)))
    };
    let ports: Vec<_> = PROTOCOLS.into_iter().filter_map(port).collect();
    let name = signal.lowercase();
    let path = text(&protocols["http"][format!("{name}_url_path")]).unwrap_or(format!("v1/{name}"));
    let path = format!("/{}", path.trim_start_matches('/'));
    (type_of(id) == "otlp" && !ports.is_empty()).then(|| Inlet { receiver: id.into(), ports, path })
}

/// A receiver may listen on the name or address of its own container, which is not the pod's. This
/// has it listen on every address, and says which it moved.
pub fn listen_on_pod(config: &mut Value) -> Vec<String> {
    let mut moved = Vec::new();
    visit_scalars(config, &mut |path, value| {
        if let [section, id, .., key] = path
            && (section == "receivers" && type_of(id) == "otlp"
                || section == "extensions" && id.starts_with("health"))
            && key == "endpoint"
            && let Some((host, port)) = value.as_str().and_then(|text| text.rsplit_once(':'))
            && !host.contains(['$', '[', '/'])
            && !["", "localhost", "0.0.0.0"].contains(&host)
            && !host.starts_with("127.")
        {
            moved.push(format!("`{id}` listens on the pod's address in place of {host}"));
            *value = format!("0.0.0.0:{port}").into();
        }
    });
    moved
}

/// Whether an OTLP receiver of some pipeline has `port`.
pub fn listens_on(config: &Value, port: u16) -> bool {
    let pipelines = Pipeline::all(config);
    let mut receivers = pipelines.iter().flat_map(|pipeline| pipeline.list("receivers"));
    receivers.any(|id| {
        let has_port = |(_, key, usual): &(_, &str, u16)| {
            let settings = config["receivers"][id]["protocols"].get(key);
            settings
                .is_some_and(|settings| port_of(&settings["endpoint"]).unwrap_or(*usual) == port)
        };
        type_of(id) == "otlp" && PROTOCOLS.iter().any(has_port)
    })
}

fn port_of(endpoint: &Value) -> Option<u16> {
    endpoint.as_str()?.rsplit(':').next()?.parse().ok()
}

/// Works out the flow of each pipeline. A flow only grows, so this ends even with a cycle.
pub fn trace(config: &Value, pipelines: &mut [Pipeline], inlets: &BTreeMap<Signal, Inlet>) {
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        for index in 0..pipelines.len() {
            let flow = flow_of(config, &pipelines[index], pipelines, inlets);
            has_grown |=
                std::mem::replace(&mut pipelines[index].flow, flow) != pipelines[index].flow;
        }
    }
}

fn flow_of(
    config: &Value,
    pipeline: &Pipeline,
    all: &[Pipeline],
    inlets: &BTreeMap<Signal, Inlet>,
) -> Flow {
    let mut flow = Flow::default();
    let inlet = pipeline.signal.and_then(|signal| inlets.get(&signal));
    for id in pipeline.list("receivers") {
        if inlet.is_some_and(|inlet| inlet.receiver == id) {
            flow.has_items = true;
        } else if is_connector(config, id) {
            for before in all.iter().filter(|other| other.list("exporters").any(|used| used == id))
            {
                let mut passed = before.flow.clone();
                if before.signal != pipeline.signal || SUMMARISING.contains(&type_of(id)) {
                    let had_items = std::mem::take(&mut passed.has_items);
                    passed.derived_from.extend(before.signal.filter(|_| had_items));
                }
                passed.connectors.extend(passed.is_fed().then(|| id.into()));
                flow.join(&passed);
            }
        } else {
            flow.other_receivers.insert(id.into());
        }
    }
    if flow.is_fed() {
        let active = pipeline.list("processors").filter(|id| !PASSIVE.contains(&type_of(id)));
        flow.processors.extend(active.map(String::from));
    }
    flow
}
