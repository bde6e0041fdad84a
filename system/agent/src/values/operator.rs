//! The values of the `nvca-operator` chart.

use super::byoo::{AgentConfig, AgentOptions, Byoo};
use super::{Settings, ValuesError, or};
use crate::otel_config::{AccessToken, OtelConfig};
use crate::{Gate, Gates};

pub(super) const NVIDIA_REGISTRY: &str = "nvcr.io";
pub(super) const NVIDIA_REPOSITORY: &str = "nvidia/nvcf-byoc";
pub(super) const FORWARDER_REGISTRY: &str = "docker.io";
pub(super) const FORWARDER_REPOSITORY: &str = "fluent/fluent-bit";
const COLLECTOR_TAG: &str = "0.157.0";
const FORWARDER_TAG: &str = "3.2";
/// Collector images up to this version cannot render their own config.
const LAST_LEGACY_COLLECTOR: [u32; 3] = [0, 119, 4];

blocks! {
    /// A standalone `nvca-operator` release.
    pub struct OperatorValues {
        pub(super) self_managed: SelfManaged,
        pub(super) byoo: Byoo,
        pub(super) agent: Images,
        pub(super) agent_config: AgentConfig,
        pub(super) otel: Otel,
    }

    pub(super) struct SelfManaged {
        /// Gates to turn on or, with a leading `-`, off.
        pub feature_gate_values: Option<Vec<String>>,
    }

    pub(super) struct Images {
        pub byoo_otel_collector: Image,
        pub byoo_fluent_bit: Image,
    }

    pub(super) struct Image {
        /// With the registry.
        pub image_repository: String,
        pub image_tag: String,
    }

    /// The agent's own traces.
    pub(super) struct Otel {
        enabled: bool,
        /// `host:port` of an OTLP/gRPC receiver.
        endpoint: String,
        lightstep: Lightstep,
    }

    struct Lightstep {
        service_name: String,
        access_token: AccessToken,
    }
}

impl OperatorValues {
    pub(super) fn settings(&self) -> Result<Settings, ValuesError> {
        let default_gates = [Gate::DynamicGpuDiscovery.to_string()];
        let Images { byoo_otel_collector: collector, byoo_fluent_bit: forwarder } = &self.agent;
        check_collector_tag(or(&collector.image_tag, COLLECTOR_TAG))?;
        let collector_repository =
            format!("{NVIDIA_REGISTRY}/{NVIDIA_REPOSITORY}/byoo-otel-collector");
        Ok(Settings {
            gates: Gates::parse(
                self.self_managed.feature_gate_values.as_deref().unwrap_or(&default_gates),
            ),
            collector_image: collector.reference(&collector_repository, COLLECTOR_TAG),
            forwarder_image: forwarder
                .reference(&format!("{FORWARDER_REGISTRY}/{FORWARDER_REPOSITORY}"), FORWARDER_TAG),
            options: AgentOptions::new(&self.byoo, &self.agent_config)?,
            otel: self.otel.config()?,
        })
    }
}

impl Image {
    fn reference(&self, repository: &str, tag: &str) -> String {
        format!("{}:{}", or(&self.image_repository, repository), or(&self.image_tag, tag))
    }
}

impl Otel {
    fn config(&self) -> Result<OtelConfig, ValuesError> {
        if !self.enabled {
            return Ok(OtelConfig::default());
        }
        let config = OtelConfig {
            exporter: "lightstep".into(),
            endpoint: self.endpoint.clone(),
            service_name: self.lightstep.service_name.clone(),
            access_token: self.lightstep.access_token.clone(),
        };
        config.check().map_err(|problem| ValuesError::invalid("otel", problem))?;
        Ok(config)
    }
}

/// NVCA gives any other tag a pre-rendered config, a mode that is not simulated.
fn check_collector_tag(tag: &str) -> Result<(), ValuesError> {
    let release = tag.trim_start_matches('v').split(['-', '+']).next().unwrap_or_default();
    let version: Result<Vec<u32>, _> = release.split('.').map(str::parse).collect();
    if version.is_ok_and(|parts| parts.len() == 3 && parts[..] > LAST_LEGACY_COLLECTOR[..]) {
        return Ok(());
    }
    let problem = format!(
        "`{tag}` selects the legacy collector, which is not supported; use a version above 0.119.4"
    );
    Err(ValuesError::invalid("byooOtelCollector.imageTag", problem))
}
