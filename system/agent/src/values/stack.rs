//! The environment file of the self-managed stack.

use super::byoo::{AgentConfig, Byoo, Switch};
use super::operator::{
    FORWARDER_REGISTRY, FORWARDER_REPOSITORY, Image, Images, NVIDIA_REGISTRY, NVIDIA_REPOSITORY,
    OperatorValues, Otel, SelfManaged,
};
use super::{ValuesError, or};
use crate::{Gate, Gates};

const DEFAULT_GATES: &[Gate] = &[
    Gate::DynamicGpuDiscovery,
    Gate::InfraResourceOverhead,
    Gate::EnforceContainerFunctionLimits,
    Gate::EnforceContainerTaskLimits,
    Gate::EnforceHelmFunctionLimits,
    Gate::EnforceHelmTaskLimits,
];

byoo_contract::named_enum! {
    /// Which planes are observed.
    #[derive(Default)]
    enum Profile {
        Disabled = "disabled",
        Control = "control",
        #[default]
        Compute = "compute",
        All = "all",
    }
}

blocks! {
    /// The stack's environment file, for both planes.
    pub struct StackValues {
        observability: Observability,
        global: Global,
        accounts: Accounts,
        api: Api,
        nvct_api: TaskApi,
    }

    struct Observability {
        /// `compute` and `all` turn on `BYOObservability`.
        profile: Profile,
    }

    struct Global {
        image: Mirror,
        nvca_operator: NvcaOperator,
    }

    /// Where the stack's images are. The collector follows this, and Fluent Bit does not.
    struct Mirror {
        registry: String,
        repository: String,
    }

    struct NvcaOperator {
        self_managed: SelfManaged,
        byoo: Byoo,
        byoo_otel_collector: Image,
        byoo_fluent_bit: FluentBit,
        agent_config: AgentConfig,
        otel: Otel,
    }

    struct FluentBit {
        /// Turns on `BYOOFluentBit`.
        enabled: bool,
        image: FluentBitImage,
    }

    struct FluentBitImage {
        registry: String,
        repository: String,
        tag: String,
    }

    struct Accounts {
        limits: Limits,
    }

    struct Limits {
        /// From 1 to 25. The default is 10.
        max_telemetries: Option<u32>,
    }

    struct Api {
        remote_config: RemoteConfig,
        env: ApiEnvironment,
    }

    struct ApiEnvironment {
        /// Wins over the remote config.
        #[serde(rename = "NVCF_TELEMETRY_ENABLED")]
        telemetry_enabled: Option<serde_json::Value>,
    }

    struct TaskApi {
        remote_config: RemoteConfig,
    }

    struct RemoteConfig {
        config_data: ConfigData,
    }

    /// Each API reads its own key and not the other's.
    struct ConfigData {
        nvcf: Service,
        nvct: Service,
    }

    struct Service {
        telemetry: Switch,
    }
}

impl StackValues {
    /// The values that the stack passes to the operator's chart.
    pub(super) fn render(&self) -> Result<OperatorValues, ValuesError> {
        let Global { image: mirror, nvca_operator: given } = self.global.clone();
        let (registry, repository) =
            (or(&mirror.registry, NVIDIA_REGISTRY), or(&mirror.repository, NVIDIA_REPOSITORY));
        let mirrored = format!("{registry}/{repository}/byoo-otel-collector");
        let (collector, forwarder) = (given.byoo_otel_collector, given.byoo_fluent_bit.image);
        let (registry, repository) = (
            or(&forwarder.registry, FORWARDER_REGISTRY),
            or(&forwarder.repository, FORWARDER_REPOSITORY),
        );
        Ok(OperatorValues {
            self_managed: SelfManaged { feature_gate_values: Some(self.gate_values()?) },
            byoo: given.byoo,
            agent: Images {
                byoo_otel_collector: Image {
                    image_repository: or(&collector.image_repository, &mirrored).into(),
                    ..collector
                },
                byoo_fluent_bit: Image {
                    image_repository: format!("{registry}/{repository}"),
                    image_tag: forwarder.tag,
                },
            },
            agent_config: given.agent_config,
            otel: given.otel,
        })
    }

    fn gate_values(&self) -> Result<Vec<String>, ValuesError> {
        let operator = &self.global.nvca_operator;
        let observes_compute =
            matches!(self.observability.profile, Profile::Compute | Profile::All);
        let forwards_logs = operator.byoo_fluent_bit.enabled;
        let derived = [
            observes_compute.then_some(Gate::ByoObservability),
            forwards_logs.then_some(Gate::ByooFluentBit),
        ];
        let mut values = operator.self_managed.feature_gate_values.clone().unwrap_or_default();
        values.extend(DEFAULT_GATES.iter().chain(derived.iter().flatten()).map(Gate::to_string));
        if forwards_logs && !Gates::parse(&values).is_on(Gate::ByoObservability) {
            let problem = "BYOOFluentBit needs BYOObservability; use the compute or all profile, or list that gate";
            return Err(ValuesError::invalid("global.nvcaOperator.byooFluentBit.enabled", problem));
        }
        Ok(values)
    }

    pub(super) fn api_config(&self) -> Result<byoo_api::Config, ValuesError> {
        let max_telemetries = self.accounts.limits.max_telemetries.unwrap_or(10);
        if !(1..=25).contains(&max_telemetries) {
            return Err(ValuesError::invalid(
                "accounts.limits.maxTelemetries",
                "must be from 1 to 25",
            ));
        }
        // Helm quotes the value, so it may be written as a string or not.
        let switch =
            |value: &serde_json::Value| value.to_string().trim_matches('"').to_lowercase().parse();
        let from_environment = self.api.env.telemetry_enabled.as_ref().map(switch).transpose();
        let from_environment: Option<bool> = from_environment.map_err(|_| {
            ValuesError::invalid("api.env.NVCF_TELEMETRY_ENABLED", "must be true or false")
        })?;
        let functions =
            from_environment.or(self.api.remote_config.config_data.nvcf.telemetry.enabled);
        let tasks = self.nvct_api.remote_config.config_data.nvct.telemetry.enabled;
        Ok(byoo_api::Config {
            max_telemetries,
            function_telemetry: functions.unwrap_or(true),
            task_telemetry: tasks.unwrap_or(true),
            ..byoo_api::Config::default()
        })
    }
}
