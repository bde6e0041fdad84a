//! A user's config, with all that a run needs to know of it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::net::Ipv4Addr;
use std::path::Path;

use byoo_contract::{Protocol, Signal};
use byoo_input::{Diagnostics, Source};
use serde_json::Value;

use crate::backend::{Backend, Format};
use crate::exporter::Exporter;
use crate::pipelines::{self, Inlet, Pipeline, is_connector};
use crate::references::bare_variable;
use crate::stand_ins::{StandIn, StandIns};
use crate::tree::{entries, type_of};
use crate::{waits, wrapper};

/// Past this many pipelines, following them would take longer than any case.
/// Limit: pipelines in a user's config. Past it: exit code 2.
const MOST_PIPELINES: usize = 200;

/// Where the values behind a config's references come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Credentials {
    /// They are made up, unless a variable is given.
    MadeUp,
    /// A scenario supplies them, so the references stay as they are.
    Supplied,
}

/// A user's config.
#[derive(Clone, Default)]
pub struct CollectorConfig {
    /// The name of its file.
    pub name: String,
    /// The config to run, which refers to the run's files in place of the user's credentials.
    pub tree: Value,
    /// The variables to run it with.
    pub variables: BTreeMap<String, String>,
    /// Those files, by their names in the pod's secrets folder.
    pub files: BTreeMap<String, StandIn>,
    /// The credentials that were made up for it.
    pub made_up: BTreeSet<String>,
    /// Where the workload sends each signal that some pipeline takes.
    pub inlets: BTreeMap<Signal, Inlet>,
    /// Its endpoints.
    pub backends: Vec<Backend>,
    /// What cannot work against any real backend, though a mock would take it.
    pub mistakes: BTreeSet<String>,
    /// The parts of it that a run cannot feed or observe.
    pub not_checked: BTreeSet<String>,
    /// What was changed in `tree` so that it can run in a pod, and briefly.
    pub adapted: BTreeSet<String>,
    /// The settings of the components that may call hosts at which no mock stands, in lower case.
    unmocked: String,
}

/// It leaves out the tree, which may hold credentials.
impl fmt::Debug for CollectorConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CollectorConfig").field("name", &self.name).finish_non_exhaustive()
    }
}

impl CollectorConfig {
    /// Reads the config in `source`, for a collector that is given `variables`.
    pub fn read(
        source: &Source,
        variables: &BTreeMap<String, String>,
        credentials: Credentials,
    ) -> Result<Self, Diagnostics> {
        let mut found = wrapper::unwrap(source)?;
        found.variables.extend(variables.clone());
        let mut stand_ins = StandIns::new(found.variables);
        if credentials == Credentials::MadeUp {
            let folder = Path::new(source.name()).parent().unwrap_or(Path::new(""));
            stand_ins.supply(&mut found.tree, folder)?;
        }
        let resolved = stand_ins.resolve(&found.tree);
        let mut pipelines = Pipeline::all(&resolved);
        if pipelines.len() > MOST_PIPELINES {
            let message =
                format!("{} has more than the limit of {MOST_PIPELINES} pipelines", source.name());
            return Err(byoo_input::Diagnostic::new(message).into());
        }
        let mut config = Self {
            name: source.name().into(),
            tree: found.tree,
            inlets: pipelines::inlets(&resolved, &pipelines),
            not_checked: found.not_checked.into_iter().collect(),
            ..Self::default()
        };
        pipelines::trace(&resolved, &mut pipelines, &config.inlets);
        for pipeline in &pipelines {
            config.add_pipeline(pipeline, &resolved, &stand_ins);
        }
        config.note_the_rest(&pipelines, &resolved);
        config.tell_backends_apart();
        if credentials == Credentials::MadeUp {
            config.adapted = waits::shorten(&mut config.tree);
            config.adapted.extend(pipelines::listen_on_pod(&mut config.tree));
        }
        config.not_checked.extend(
            stand_ins
                .guessed
                .iter()
                .map(|name| format!("the real value of `{name}`, which `--env` or `env` can give")),
        );
        let StandIns { variables, files, credentials: made_up, .. } = stand_ins;
        Ok(Self { variables, files, made_up, ..config })
    }

    fn add_pipeline(&mut self, pipeline: &Pipeline, resolved: &Value, stand_ins: &StandIns) {
        let Pipeline { id: name, flow, .. } = pipeline;
        if !flow.is_fed() {
            self.not_checked
                .insert(format!("the pipeline `{name}`, which the workload cannot feed"));
        }
        for id in pipeline.list("receivers").filter(|id| flow.other_receivers.contains(*id)) {
            self.add_unmocked(id, &resolved["receivers"][id]);
            if flow.is_fed() {
                self.not_checked
                    .insert(format!("what the receiver `{id}` adds to the pipeline `{name}`"));
            }
        }
        let mut is_received = pipeline.list("exporters").any(|id| is_connector(resolved, id));
        for id in pipeline.list("exporters").filter(|id| !is_connector(resolved, id)) {
            let exporter = Exporter { id, config: resolved, stand_ins };
            let signal = pipeline.signal.ok_or("no mock takes that signal".to_owned());
            let why = match signal.and_then(|signal| exporter.backend(signal, flow)) {
                Ok(backend) => self.add_backend(backend, &exporter).err(),
                Err(why) => {
                    self.add_unmocked(id, &resolved["exporters"][id]);
                    Some(why)
                }
            };
            is_received |= why.is_none();
            let why = why.filter(|_| flow.is_fed() && !is_dispensable(id));
            self.not_checked.extend(why.map(|why| format!("the exporter `{id}`: {why}")));
        }
        if flow.is_fed() && !is_received {
            self.not_checked.insert(format!("the pipeline `{name}`, which ends at no mock"));
        }
    }

    /// Gives the reason why nothing can be followed to the backend, if there is one.
    fn add_backend(&mut self, backend: Backend, exporter: &Exporter) -> Result<(), String> {
        let id = exporter.id;
        for (&signal, route) in &backend.routes {
            let ports = self.inlets.get(&signal).into_iter().flat_map(|inlet| &inlet.ports);
            let is_inlet = ports.into_iter().any(|(_, port)| *port == backend.port);
            if backend.is_local() && is_inlet && route.flow.has_items {
                self.mistakes.insert(format!(
                    "`{id}` sends to the collector's own receiver at {}, in a loop",
                    backend.name
                ));
                self.inlets.remove(&signal);
            }
            if backend.is_local() && pipelines::listens_on(exporter.config, backend.port) {
                return Err("it sends to the collector itself".into());
            }
            if backend.format == Format::OtlpHttp && has_signal_twice(&route.path) {
                self.mistakes.insert(format!(
                    "`{id}` posts to {}, as it adds `/v1/{}` to its `endpoint`",
                    route.path,
                    signal.lowercase()
                ));
            }
        }
        if backend.format == Format::OtlpGrpc && !backend.has_tls && !exporter.is_insecure() {
            self.mistakes.insert(format!(
                "`{id}` starts TLS although its endpoint is http://; set `tls.insecure`"
            ));
        }
        for name in backend.credentials.iter().filter_map(|text| bare_variable(text)) {
            self.mistakes.insert(format!("the credential of `{id}` is a variable without braces, which is sent as it stands; write `${{env:{name}}}`"));
        }
        if [(Format::OtlpHttp, 4317), (Format::OtlpGrpc, 4318)]
            .contains(&(backend.format, backend.port))
        {
            self.not_checked.insert(format!(
                "whether {} takes {}: that port is usually the other protocol's",
                backend.name, backend.format
            ));
        }
        let is_followed = !backend.has_other_signals;
        if !self.backends.iter_mut().any(|known| known.absorb(&backend)) {
            self.backends.push(backend);
        }
        is_followed.then_some(()).ok_or("only its logs can be followed".into())
    }

    /// Notes the components that no pipeline has, and those that may call out.
    fn note_the_rest(&mut self, pipelines: &[Pipeline], resolved: &Value) {
        for (section, noun) in [("processors", "processor"), ("exporters", "exporter")] {
            for (id, _) in entries(&resolved[section]) {
                let is_used =
                    pipelines.iter().any(|pipeline| pipeline.list(section).any(|used| used == id));
                if !is_used && !is_dispensable(id) {
                    self.not_checked.insert(format!("the {noun} `{id}`, which is in no pipeline"));
                }
            }
        }
        for (id, settings) in entries(&resolved["extensions"]) {
            self.add_unmocked(id, settings);
        }
        for (id, _) in entries(&resolved["processors"]) {
            self.add_unmocked(id, &Value::Null);
        }
        self.add_unmocked("", &resolved["service"]["telemetry"]);
    }

    fn add_unmocked(&mut self, id: &str, settings: &Value) {
        self.unmocked += &format!("{} {settings}\n", type_of(id)).to_ascii_lowercase();
    }

    fn tell_backends_apart(&mut self) {
        let names: Vec<_> = self.backends.iter().map(|backend| backend.name.clone()).collect();
        for (position, backend) in self.backends.iter_mut().enumerate() {
            let earlier = names[..position].iter().filter(|name| **name == backend.name).count();
            if earlier > 0 {
                backend.name = format!("{}#{}", backend.name, earlier + 1);
            }
        }
    }

    /// Whether a component that has no mock is set to call `host`.
    pub fn calls(&self, host: &str) -> bool {
        let is_part_of_name =
            |letter: char| letter.is_ascii_alphanumeric() || "-._".contains(letter);
        self.unmocked.split(|letter| !is_part_of_name(letter)).any(|word| word == host)
            || self.explores()
    }

    /// Whether such a component may call an address, and not a name.
    pub fn calls_an_address(&self) -> bool {
        let words = self.unmocked.split(|letter: char| !letter.is_ascii_digit() && letter != '.');
        let mut addresses = words.filter_map(|word| word.parse::<Ipv4Addr>().ok());
        addresses.any(|address| !address.is_loopback() && !address.is_unspecified())
            || self.explores()
    }

    /// Whether a component finds for itself what to call, as in a cluster or a cloud.
    fn explores(&self) -> bool {
        ["_sd_configs", "k8s", "kubelet", "detection", "observer", "kafka"]
            .iter()
            .any(|word| self.unmocked.contains(word))
    }

    /// Where it takes each signal, in short lines.
    pub fn receiving(&self) -> Vec<String> {
        let ports = self
            .inlets
            .iter()
            .flat_map(|(signal, inlet)| inlet.ports.iter().map(move |port| (signal, inlet, port)));
        let line =
            |(signal, inlet, (protocol, port)): (&Signal, &Inlet, &(Protocol, u16))| match protocol
            {
                Protocol::Http => {
                    format!("{} over HTTP at :{port}{}", signal.lowercase(), inlet.path)
                }
                Protocol::Grpc => format!("{} over gRPC at :{port}", signal.lowercase()),
            };
        ports.map(line).collect()
    }

    /// The processors that may change or drop the workload's items on their way to a mock.
    pub fn processors(&self) -> BTreeSet<&str> {
        let routes = self.backends.iter().flat_map(|backend| backend.routes.values());
        routes.flat_map(|route| &route.flow.processors).map(String::as_str).collect()
    }

    /// The same config with the processor `id` taken out of every pipeline.
    #[must_use]
    pub fn without_processor(&self, id: &str) -> Self {
        let mut config = self.clone();
        let pipelines =
            config.tree.pointer_mut("/service/pipelines").and_then(Value::as_object_mut);
        for (_, pipeline) in pipelines.into_iter().flatten() {
            if let Some(Value::Array(processors)) = pipeline.get_mut("processors") {
                processors.retain(|used| used != id);
            }
        }
        config
    }
}

/// Whether an exporter sends nothing anywhere.
fn is_dispensable(id: &str) -> bool {
    ["debug", "nop"].contains(&type_of(id))
}

/// Whether a path ends like `/v1/traces/v1/logs`.
fn has_signal_twice(path: &str) -> bool {
    let base = path.rsplit_once("/v1/").map_or("", |(base, _)| base);
    Signal::ALL.iter().any(|signal| base.ends_with(&format!("/v1/{}", signal.lowercase())))
}
