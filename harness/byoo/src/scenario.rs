//! Scenario files: what to deploy, what to do to it, and what must then be true.

mod catalogue;
mod cluster;
mod coverage;
mod matrix;
mod recording;
mod selection;
mod validate;
mod workload;

use std::collections::BTreeMap;
use std::sync::Arc;

use byoo_agent::values::Values;
use byoo_contract::{Period, Provider, SecretValue, Signal};
use byoo_input::{Located, Source};
use byoo_ledger::Changes;
use byoo_mocks::vendors::Variant;
use schemars::JsonSchema;
use serde::Deserialize;

pub use self::catalogue::{built_in, from_source, load};
pub use self::cluster::{Cluster, Store, serve_page};
pub use self::coverage::coverage;
pub use self::recording::recording;
pub use self::selection::{matches, select};
pub use self::validate::MOST_REQUESTS;
pub use self::workload::{Amounts, Exposes, Sending, Workload};
use crate::checks::Check;
use crate::steps::Step;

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
    /// The endpoints to register and attach. With none, nothing is deployed.
    pub telemetry: Vec<Telemetry>,
    /// A collector config to run in place of the rendered one, relative to this file.
    pub config: Option<Located<String>>,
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
    /// The longest that the case may take. The default is two minutes.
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
}

impl Telemetry {
    /// The signals that the endpoint is attached for.
    pub fn signals(&self) -> Vec<Signal> {
        match &self.types[..] {
            [] => self.provider.signals().to_vec(),
            types => types.iter().map(|it| it.value).collect(),
        }
    }
}

impl Scenario {
    /// Whether it compares what its sources offer with what arrives.
    pub fn checks_policy(&self) -> bool {
        self.expect.iter().any(|it| matches!(it.value, Check::Preserved(_)))
    }

    /// Whether it has a check that needs a measurement.
    pub fn is_measured(&self) -> bool {
        self.expect.iter().any(|it| matches!(it.value, Check::Performance(_)))
    }

    /// The files that the scenario refers to, relative to its own.
    fn references(&self) -> impl Iterator<Item = &Located<String>> {
        let pages = self.cluster.iter().flat_map(|it| it.pages.values()).map(|page| &page.file);
        [&self.config, &self.workload.send.file].into_iter().flatten().chain(pages)
    }
}

/// One runnable combination of a scenario's matrix.
#[derive(Debug, Clone)]
pub struct Case {
    /// Its folder, then what tells it from its neighbours: `delivery/splunk/logs/http/task`.
    pub name: String,
    /// What to run.
    pub scenario: Scenario,
    /// The scenario's file.
    pub source: Source,
    /// Whether that file is part of `byoo`.
    pub is_built_in: bool,
    /// The files that the scenario refers to, by the names that it gives them.
    pub files: Arc<BTreeMap<String, Source>>,
}

impl Case {
    /// Each attached signal with its provider.
    pub fn cells(&self) -> impl Iterator<Item = (Provider, Signal)> {
        let telemetry = self.scenario.telemetry.iter();
        telemetry.flat_map(|it| it.signals().into_iter().map(|signal| (it.provider.value, signal)))
    }
}
