//! NVCA's feature gates.

use std::collections::BTreeSet;

use byoo_contract::launch::{Shape, WorkloadKind};

byoo_contract::named_enum! {
    /// A feature that an operator can turn on or off.
    pub enum Gate {
        /// Adds the collector to workloads that have endpoints attached.
        ByoObservability = "BYOObservability",
        /// Adds the forwarder of container logs.
        ByooFluentBit = "BYOOFluentBit",
        /// Builds a function's pods in the agent. It is on unless it is turned off.
        UseFunctionTranslator = "UseFunctionTranslator",
        /// Finds GPUs without a static list.
        DynamicGpuDiscovery = "DynamicGPUDiscovery",
        /// Takes infrastructure out of the advertised capacity.
        InfraResourceOverhead = "InfraResourceOverhead",
        /// Raises requests to limits in container functions.
        EnforceContainerFunctionLimits = "EnforceContainerFunctionResourceLimits",
        /// Raises requests to limits in container tasks.
        EnforceContainerTaskLimits = "EnforceContainerTaskResourceLimits",
        /// Raises requests to limits in Helm functions.
        EnforceHelmFunctionLimits = "EnforceHelmFunctionResourceLimits",
        /// Raises requests to limits in Helm tasks.
        EnforceHelmTaskLimits = "EnforceHelmTaskResourceLimits",
    }
}

/// The gates that are on.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Gates {
    on: BTreeSet<Gate>,
    /// Listed names that are no gate. They only cause a warning.
    pub unknown: Vec<String>,
}

impl Gates {
    /// Reads `featureGateValues`. `X` and `+X` turn a gate on, and `-X` wins wherever it stands.
    pub fn parse(values: &[String]) -> Self {
        let (mut on, mut off) = (BTreeSet::from([Gate::UseFunctionTranslator]), BTreeSet::new());
        let mut unknown = Vec::new();
        for value in values.iter().map(|text| text.trim()) {
            let list = if value.starts_with('-') { &mut off } else { &mut on };
            match value.trim_start_matches(['+', '-']).parse() {
                Ok(gate) => drop(list.insert(gate)),
                Err(_) => unknown.push(value.to_owned()),
            }
        }
        Self { on: &on - &off, unknown }
    }

    /// Whether `gate` is on.
    pub fn is_on(&self, gate: Gate) -> bool {
        self.on.contains(&gate)
    }

    /// The names of the gates that are on.
    pub fn names(&self) -> Vec<&'static str> {
        self.on.iter().map(|gate| gate.as_str()).collect()
    }

    /// Why a workload with endpoints attached cannot run here, in the words that its owner sees.
    pub fn rejection(&self, kind: WorkloadKind) -> Option<String> {
        let required: &[Gate] = match kind {
            WorkloadKind::Function => &[Gate::ByoObservability, Gate::UseFunctionTranslator],
            WorkloadKind::Task => &[Gate::ByoObservability],
        };
        let off: Vec<_> =
            required.iter().filter(|&&gate| !self.is_on(gate)).map(|gate| gate.as_str()).collect();
        (!off.is_empty()).then(|| {
            format!(
                "Bring Your Own Observability (BYOO) is disabled on this cluster: the {kind} requests \
                 telemetries, but these NVCA feature flags are not enabled: {}. Enable them on the \
                 cluster, or deploy without telemetries.",
                off.join(", "),
            )
        })
    }

    /// Whether admission raises this sort of workload's requests to its limits.
    pub(crate) fn enforces_limits(&self, kind: WorkloadKind, shape: Shape) -> bool {
        self.is_on(match (shape, kind) {
            (Shape::Container, WorkloadKind::Function) => Gate::EnforceContainerFunctionLimits,
            (Shape::Container, WorkloadKind::Task) => Gate::EnforceContainerTaskLimits,
            (Shape::Helm, WorkloadKind::Function) => Gate::EnforceHelmFunctionLimits,
            (Shape::Helm, WorkloadKind::Task) => Gate::EnforceHelmTaskLimits,
        })
    }
}
