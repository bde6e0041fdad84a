//! A user's own Collector config, as the part of a case that decides its endpoints.

use std::sync::Arc;

use byoo_config::{Backend, CollectorConfig, Credentials};
use byoo_contract::Signal;
use byoo_input::{Diagnostics, Located, Source, Span};
use byoo_mocks::vendors::Variant;

use crate::check::Check;
use crate::expected::Expected;
use crate::options::RunOptions;
use crate::scenario::{Scenario, Telemetry};

/// The config that a case runs in place of a rendered one.
#[derive(Debug, Clone)]
pub struct OwnConfig {
    /// What was read from it.
    pub collector: Arc<CollectorConfig>,
    /// Whether the case's endpoints are the config's. Otherwise its scenario lists them.
    pub gives_endpoints: bool,
    /// What it is approved to do.
    pub approved: Approved,
    /// Set for one of the cases that test a config with no scenario.
    pub standard: Option<Standard>,
}

/// What a config is approved to do to telemetry.
#[derive(Debug, Clone, Default)]
pub enum Approved {
    /// No file says.
    #[default]
    Nothing,
    /// The file of this name is yet to be written.
    Unwritten(String),
    /// The file of this name says so.
    In(String, Arc<Expected>),
}

/// The part that one case has in the test of a config.
#[derive(Debug, Clone, Default)]
pub struct Standard {
    /// The flags of `byoo run` that give these cases.
    pub arguments: Vec<String>,
    /// Whether it is the one that holds the config to its approval.
    pub is_first: bool,
    /// The endpoint that is down throughout, and so is owed nothing.
    pub down: Option<String>,
}

impl OwnConfig {
    /// Reads the config in `source`, and gives `scenario` its endpoints if it lists none.
    pub(crate) fn attach(source: &Source, scenario: &mut Scenario) -> Result<Self, Diagnostics> {
        let gives_endpoints = scenario.telemetry.is_empty();
        let credentials = if gives_endpoints { Credentials::MadeUp } else { Credentials::Supplied };
        let collector = CollectorConfig::read(source, &scenario.env, credentials)?;
        for entry in &mut scenario.telemetry {
            let signals = entry.signals();
            let is_its_own = |backend: &&Backend| {
                entry.endpoint.as_ref().is_some_and(|endpoint| backend.is_at(endpoint))
                    && signals.iter().any(|signal| backend.routes.contains_key(signal))
            };
            entry.backend = collector.backends.iter().find(is_its_own).cloned().map(Arc::new);
        }
        if gives_endpoints && collector.backends.iter().any(Backend::is_fed) {
            scenario.telemetry =
                collector.backends.iter().map(|backend| entry(backend, &collector)).collect();
        }
        let (approved, standard) = Default::default();
        Ok(Self { collector: Arc::new(collector), gives_endpoints, approved, standard })
    }

    /// Whether what the config does to items is shown and approved. It is not where the scenario
    /// states that itself, or lists its endpoints and is gated.
    pub(crate) fn notes_effects(&self, scenario: &Scenario, options: &RunOptions) -> bool {
        let allows_any = |check: &Check| matches!(check, Check::Delivered(bounds) if bounds.lost.max() > 0 || bounds.altered.max() > 0);
        let is_stated =
            !scenario.changes.is_empty() || scenario.expect.iter().any(|check| allows_any(check));
        self.gives_endpoints
            || options.approves
            || !matches!(self.approved, Approved::Nothing)
            || !is_stated && !options.logs_items && !self.collector.processors().is_empty()
    }

    /// Whether the endpoint `name` is down throughout.
    pub fn is_down(&self, name: &str) -> bool {
        self.standard.as_ref().is_some_and(|standard| standard.down.as_deref() == Some(name))
    }

    /// Whether the case holds the config to its approval.
    pub fn is_held_to_approval(&self) -> bool {
        self.standard.as_ref().is_none_or(|standard| standard.is_first)
    }
}

/// The entry of `telemetry` that a config's endpoint stands for. Its signals are those of the items
/// that should reach it, and those that only a connector takes on their way to it.
fn entry(backend: &Backend, config: &CollectorConfig) -> Telemetry {
    let gets_items = |backend: &Backend, signal| {
        backend.routes.get(&signal).is_some_and(|route| route.flow.has_items)
    };
    let is_needed = |&signal: &Signal| {
        let derives =
            backend.routes.values().any(|route| route.flow.derived_from.contains(&signal));
        config.inlets.contains_key(&signal)
            && (gets_items(backend, signal)
                || derives && !config.backends.iter().any(|other| gets_items(other, signal)))
    };
    Telemetry {
        provider: unplaced(backend.format.provider()),
        types: Signal::ALL.iter().copied().filter(is_needed).map(unplaced).collect(),
        name: Some(backend.name.clone()),
        endpoint: Some(backend.origin()),
        credential: Variant::default(),
        secret: None,
        secret_suffix: String::new(),
        wrong_secret: false,
        backend: Some(Arc::new(backend.clone())),
        is_from_config: true,
    }
}

/// A value that stands in no file.
pub(crate) fn unplaced<T>(value: T) -> Located<T> {
    Located { value, span: Span::default() }
}
