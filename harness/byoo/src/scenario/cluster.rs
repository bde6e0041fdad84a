//! The `cluster` block of a scenario.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use byoo_contract::Signal;
use byoo_contract::platform_metrics::Source;
use byoo_contract::screening::check_federation_target;
use byoo_input::{Diagnostic, Located, Span};
use byoo_mocks::cluster::{self, Demand, GpuModel, Placement, Profile, Spec};
use byoo_mocks::federation::{Condition, Monitors};
use schemars::JsonSchema;
use serde::Deserialize;

use super::catalogue::REFERENCE_LIMIT;
use super::{Case, Scenario};
use crate::checks::Check;
use crate::steps::Step;

/// The GPU cluster around the workload. With this block, every series about the workload must
/// reach its metrics endpoint.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Cluster {
    /// How the workload behaves. The default is `inference`, or `training` for a task, or
    /// `release` for Helm.
    pub profile: Option<Profile>,
    /// The workload's kind of GPU. The default suits its profile.
    pub gpu: Option<GpuModel>,
    /// How many GPUs each tenant has, from 1 to 8.
    pub gpus: Option<usize>,
    /// Gives the workload two MIG slices of each GPU, and another pod the third.
    pub mig: bool,
    /// How many tenants there are. The default is 4: this one and three with names like its own.
    pub tenants: Option<usize>,
    /// The server that stores a shared cluster's series.
    pub store: Store,
    /// Pages saved from real exporters, to serve in place of the simulated ones.
    pub pages: BTreeMap<Source, SavedPage>,
}

/// The server that serves `/federate`. The agent's `values` decide whether a sidecar reads it.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Store {
    /// Its `host:port`. The default is the observability stack's VictoriaMetrics.
    pub at: String,
    /// What it scrapes.
    pub monitors: Monitors,
    /// How it answers at first.
    pub condition: Condition,
}

/// A saved `/metrics` page.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SavedPage {
    /// Its file, relative to the scenario.
    pub file: Located<String>,
    /// The pod on it that stands for the workload. The default is the first with a container
    /// named `inference` or `task`, or else the first of all.
    pub pod: Option<String>,
}

impl Default for Store {
    fn default() -> Self {
        let at = "vmsingle.monitoring.svc.cluster.local:8428".into();
        Self { at, monitors: Monitors::default(), condition: Condition::default() }
    }
}

impl Cluster {
    /// The choices that the model is built from.
    pub fn spec(&self) -> Spec {
        let &Self { profile, gpu, gpus, mig, tenants, .. } = self;
        Spec { profile, gpu, gpus, mig, tenants }
    }
}

impl Scenario {
    /// The first place that asks for every platform series to be followed, if any does.
    fn platform_mention(&self) -> Option<Span> {
        let step = self.steps.iter().find(|it| matches!(it.value, Step::Cluster(_)));
        let check = self.expect.iter().find(|it| matches!(it.value, Check::Platform(_)));
        self.cluster
            .as_ref()
            .map(|it| it.span)
            .or(step.map(|it| it.span))
            .or(check.map(|it| it.span))
    }

    /// Whether every platform series about the workload must arrive.
    pub fn watches_platform(&self) -> bool {
        self.platform_mention().is_some()
    }

    /// Whether the case cannot end before a scrape.
    pub fn waits_for_scrapes(&self) -> bool {
        self.watches_platform() || self.expect.iter().any(|it| matches!(it.value, Check::Metric(_)))
    }
}

pub(super) fn mistakes(scenario: &Scenario) -> Option<(Diagnostic, Span)> {
    let span = scenario.platform_mention()?;
    if !scenario.telemetry.iter().any(|it| it.signals().contains(&Signal::Metrics)) {
        return Some((Diagnostic::new("platform metrics need an endpoint for METRICS"), span));
    }
    let block = scenario.cluster.as_ref()?;
    let mistake = match block.spec().validate(scenario.workload.shape) {
        Err(error) => error.to_string(),
        Ok(()) => format!("`store.at`: {}", check_federation_target(&block.store.at).err()?),
    };
    Some((Diagnostic::new(mistake), span))
}

/// Saved pages are tried on a small cluster now, so that a mistake in one is bad input.
fn mistake_in_page(
    source: Source,
    file: &byoo_input::Source,
    pod: Option<&str>,
) -> Option<Diagnostic> {
    let mut model =
        cluster::Cluster::new(Placement::default(), &Spec::default(), 0, &Demand::default())
            .ok()?;
    let error = model.adopt_page(source, file.text(), pod).err()?;
    Some(Diagnostic::new(format!("{}: {error}", file.name())))
}

pub(super) fn mistakes_in_pages(case: &Case) -> Vec<Diagnostic> {
    let try_page = |(&source, page): (&Source, &SavedPage)| {
        let mistake =
            mistake_in_page(source, case.files.get(&page.file.value)?, page.pod.as_deref())?;
        Some(mistake.at(&case.source, page.file.span))
    };
    case.scenario.cluster.iter().flat_map(|it| &it.pages).filter_map(try_page).collect()
}

/// Serves the page at `path` in place of `source`, in each case that follows platform metrics.
pub fn serve_page(cases: &mut [Case], source: Source, path: &Path) -> Result<(), Diagnostic> {
    let file = byoo_input::Source::read(path, REFERENCE_LIMIT)?;
    mistake_in_page(source, &file, None).map_or(Ok(()), Err)?;
    let mut watching = cases.iter_mut().filter(|it| it.scenario.watches_platform()).peekable();
    if watching.peek().is_none() {
        return Err(Diagnostic::new(format!(
            "no case follows platform metrics, so none would read {}",
            file.name()
        )));
    }
    let (name, span) = (path.display().to_string(), Span::default());
    for case in watching {
        let page = SavedPage { file: Located { value: name.clone(), span }, pod: None };
        let block =
            case.scenario.cluster.get_or_insert(Located { value: Cluster::default(), span });
        block.value.pages.insert(source, page);
        Arc::make_mut(&mut case.files).insert(name.clone(), file.clone());
    }
    Ok(())
}
