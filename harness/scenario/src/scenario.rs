//! Scenario files: what to deploy, what to do to it, and what must then be true.

use std::collections::BTreeMap;
use std::sync::Arc;

use byoo_agent::values::Values;
use byoo_config::{Backend, Route};
use byoo_contract::{Period, Provider, SecretValue, Signal};
use byoo_input::{Located, Span};
use byoo_ledger::Changes;
use byoo_mocks::vendors::Variant;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::check::Check;
use crate::cluster::Cluster;
use crate::step::Step;
use crate::workload::Workload;

/// A scenario file, once its matrix has been filled in.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Scenario {
    /// What the scenario shows, in a few words.
    pub name: String,
    /// The rules of the specification that it checks.
    pub covers: Vec<String>,
    /// Runs the scenario once for each combination of values. Write `$axis` to use one.
    #[schemars(with = "Option<BTreeMap<String, serde_json::Value>>")]
    pub matrix: Option<serde::de::IgnoredAny>,
    /// Names each case within its folder, such as `$provider/$signal`.
    pub case: Option<String>,
    /// The Helm values of the `stack`, or of a standalone `operator`.
    pub values: Option<Located<Values>>,
    /// The only registries that the node can pull sidecar images from. The default is any.
    pub registries: Option<Vec<String>>,
    /// What is deployed, and what it sends.
    pub workload: Workload,
    /// The GPU cluster around it, and the store that its sidecar federates from.
    pub cluster: Option<Located<Cluster>>,
    /// The endpoints to register and attach. With none, they are those that `config` sends to;
    /// without that too, nothing is deployed.
    pub telemetry: Vec<Telemetry>,
    /// A Collector config to run in place of the rendered one, relative to this file. It may be
    /// inside a ConfigMap, an `OpenTelemetryCollector` or Helm values.
    pub config: Option<Located<String>>,
    /// The file that approves what `config` does to telemetry, relative to this one.
    /// `byoo run --write-expected` writes it.
    pub expected: Option<Located<String>>,
    /// More environment variables for the sidecar.
    pub env: BTreeMap<String, String>,
    /// Runs the subject under `byoo sidecar`, which rotates its secrets and restarts it.
    pub supervised: bool,
    /// What `config` or an option is meant to change in each item.
    pub changes: Changes,
    /// What happens during the run, in order.
    pub steps: Vec<Located<Step>>,
    /// What must be true afterwards.
    pub expect: Vec<Located<Check>>,
    /// Takes as long as production would, even with a long outage.
    pub real_time: bool,
    /// Reports the case as skipped, not inconclusive, if it needs a component that the subject
    /// lacks, namespaces that the machine forbids, or scaled time that the subject cannot keep.
    pub optional: bool,
    /// The longest that the case may take. The default is two minutes more than its stated times.
    pub timeout: Option<Period>,
}

/// One endpoint, with a mock vendor behind it.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Telemetry {
    /// The kind of backend.
    pub provider: Located<Provider>,
    /// The signals that it is attached for. The default is all that the provider takes.
    #[serde(default)]
    pub types: Vec<Located<Signal>>,
    /// The name to register. The default is the provider's and the entry's position.
    pub name: Option<String>,
    /// The URL or site to register. The gateway answers for it. The default is a generated one.
    pub endpoint: Option<String>,
    /// Which form of credential the vendor issues, where it has several.
    #[serde(default)]
    pub credential: Variant,
    /// The credential that the vendor issues. The default is a generated one.
    #[schemars(with = "Option<serde_json::Value>")]
    pub secret: Option<SecretValue>,
    /// Text that is registered after the credential or each of its fields, such as a line ending.
    #[serde(default)]
    pub secret_suffix: String,
    /// Registers a credential that the vendor did not issue.
    #[serde(default)]
    pub wrong_secret: bool,
    /// What the scenario's own config sends there, and how.
    #[serde(skip)]
    pub backend: Option<Arc<Backend>>,
    /// Whether the entry was read from that config.
    #[serde(skip)]
    pub is_from_config: bool,
}

impl Telemetry {
    /// Its name, if it is at `position` in the scenario's list.
    pub fn name_at(&self, position: usize) -> String {
        let provider = self.provider.as_str().to_lowercase().replace('_', "-");
        self.name.clone().unwrap_or_else(|| format!("{provider}-{position}"))
    }

    /// Whether the scenario's own config could be meant to change what the endpoint stores.
    pub(crate) fn may_change(&self) -> bool {
        let mut routes = self.backend.iter().flat_map(|backend| backend.routes.values());
        routes.any(|route| route.flow.is_fed() && route.may_change(self.provider.value))
    }

    /// The signals that the endpoint is attached for.
    pub fn signals(&self) -> Vec<Signal> {
        match &self.types[..] {
            [] if !self.is_from_config => self.provider.signals().to_vec(),
            types => types.iter().map(|signal| signal.value).collect(),
        }
    }
}

impl Scenario {
    /// Whether it measures how long an outage its subject rides out.
    pub fn measures_outage(&self) -> bool {
        self.steps.iter().any(|step| matches!(step.value, Step::Outage(_)))
    }

    /// One that any sidecar must be able to serve: logs for a Collector, with no option set.
    pub fn plainest() -> Self {
        let entry = Telemetry {
            provider: Located { value: Provider::OtelCollector, span: Span::default() },
            types: vec![Located { value: Signal::Logs, span: Span::default() }],
            name: None,
            endpoint: None,
            credential: Variant::default(),
            secret: None,
            secret_suffix: String::new(),
            wrong_secret: false,
            backend: None,
            is_from_config: false,
        };
        Self { telemetry: vec![entry], ..Self::default() }
    }

    /// Whether an endpoint is attached for `signal`.
    pub fn attaches(&self, signal: Signal) -> bool {
        self.telemetry.iter().any(|entry| entry.signals().contains(&signal))
    }

    /// The way that `signal` takes through the scenario's own config to the endpoint `name`.
    pub fn route(&self, name: &str, signal: Signal) -> Option<&Route> {
        let mut entries = self.telemetry.iter().enumerate();
        let (_, entry) = entries.find(|(position, entry)| entry.name_at(*position) == name)?;
        entry.backend.as_ref()?.routes.get(&signal)
    }

    /// How many items of `signal` the workload generates, by itself and in `send` steps.
    pub fn generated(&self, signal: Signal) -> u32 {
        let later = self.steps.iter().filter_map(|step| match &step.value {
            Step::Send(more) => Some(more.of(signal)),
            _ => None,
        });
        later.fold(self.workload.send.amounts().of(signal), u32::saturating_add)
    }

    /// Whether a signal goes to more than one endpoint.
    pub fn fans_out(&self) -> bool {
        let endpoints_of =
            |signal| self.telemetry.iter().filter(|entry| entry.signals().contains(signal)).count();
        Signal::ALL.iter().any(|signal| endpoints_of(signal) > 1)
    }

    /// The first place that asks for every platform series to be followed, if any does.
    pub(crate) fn follows_platform_at(&self) -> Option<Span> {
        let step = self.steps.iter().find(|step| matches!(step.value, Step::Cluster(_)));
        let check = self.expect.iter().find(|check| matches!(check.value, Check::Platform(_)));
        let block = self.cluster.as_ref().map(|block| block.span);
        block.or(step.map(|step| step.span)).or(check.map(|check| check.span))
    }

    /// The files that the scenario refers to, relative to its own.
    pub(crate) fn references(&self) -> impl Iterator<Item = &Located<String>> {
        let pages =
            self.cluster.iter().flat_map(|cluster| cluster.pages.values()).map(|page| &page.file);
        [&self.config, &self.workload.send.file].into_iter().flatten().chain(pages)
    }
}
