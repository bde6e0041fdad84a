use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use byoo_agent::values::Values;
use byoo_agent::{Gate, Settings};

fn stack(yaml: &str) -> Result<Settings, String> {
    Values::from_stack_yaml(yaml)
        .and_then(|values| values.api_config().and(values.settings()))
        .map_err(|error| error.to_string())
}

fn operator(yaml: &str) -> Result<Settings, String> {
    Values::from_operator_yaml(yaml)
        .and_then(|values| values.settings())
        .map_err(|error| error.to_string())
}

#[test]
fn the_stack_adds_to_the_listed_gates_and_the_chart_replaces_them() {
    let list = "selfManaged: { featureGateValues: [BYOObservability] }";
    let stacked = stack(&format!("global: {{ nvcaOperator: {{ {list} }} }}")).unwrap();
    assert!(stacked.gates.is_on(Gate::DynamicGpuDiscovery));
    assert!(operator("").unwrap().gates.is_on(Gate::DynamicGpuDiscovery));
    assert_eq!(
        operator(list).unwrap().gates.names(),
        ["BYOObservability", "UseFunctionTranslator"]
    );
}

#[test]
fn a_minus_wins_in_any_order() {
    for list in ["[-BYOObservability, BYOObservability]", "[+BYOObservability, -BYOObservability]"]
    {
        let settings = operator(&format!("selfManaged: {{ featureGateValues: {list} }}")).unwrap();
        assert!(!settings.gates.is_on(Gate::ByoObservability));
    }
}

#[test]
fn federation_is_off_until_it_is_asked_for() {
    let federation = |given: &str| {
        let settings = operator(&format!(
            "byoo: {{ otelCollector: {{ platformMetricsFederation: {given} }} }}"
        ))
        .unwrap();
        let json = STANDARD
            .decode(&settings.collector_environment()["BYOO_OTEL_COLLECTOR_CONFIG_B64"])
            .unwrap();
        let overrides: serde_json::Value = serde_json::from_slice(&json).unwrap();
        (
            overrides["platformMetricsFederation"]["enabled"] != false,
            settings.federation_target().is_some(),
        )
    };
    assert_eq!(federation("{}"), (false, false));
    assert_eq!(federation("{ enabled: true }"), (true, false));
    assert_eq!(federation("{ target: 'vm.test:8428' }"), (true, true));
    assert_eq!(federation("{ target: 'vm.test:8428', enabled: false }"), (false, false));
}

#[test]
fn a_file_means_the_same_however_it_was_saved() {
    let clean = include_str!("operator-values.yaml");
    let saved = format!("\u{feff}---\r\n\r\n{}", clean.replace('\n', "\r\n"));
    assert_eq!(
        format!("{:?}", operator(&saved).unwrap()),
        format!("{:?}", operator(clean).unwrap())
    );
}

#[test]
fn a_mistake_is_named() {
    let nvca = |yaml: &str| stack(&format!("global: {{ nvcaOperator: {{ {yaml} }} }}"));
    let mistakes = [
        stack("Observability: { profile: control }"),
        stack("observability: { profil: control }"),
        stack("observability: { profile: everything }"),
        stack("accounts: { limits: { maxTelemetries: 26 } }"),
        stack("api: { env: { NVCF_TELEMETRY_ENABLED: maybe } }"),
        stack("just text"),
        stack("selfManaged: { featureGateValues: [] }"),
        nvca(
            "byooFluentBit: { enabled: true }, selfManaged: { featureGateValues: [-BYOObservability] }",
        ),
        nvca("byooOtelCollector: { imageTag: 0.119.4 }"),
        nvca("byoo: { resources: { limits: { memory: 1Gi } } }"),
        nvca("byoo: { resources: { limits: { memory: 4GB } } }"),
        nvca("byoo: { sizing: small }"),
        nvca(
            "byoo: { otelCollector: { platformMetricsFederation: { target: 'http://vm.test:8428' } } }",
        ),
        nvca("agentConfig: { mergeConfig: 'agent: { byooDebug: true }' }"),
        operator("otel: { enabled: true, lightstep: { accessToken: hunter2 } }"),
        operator(
            "otel: { enabled: true, endpoint: 'https://ls.test:443', lightstep: { accessToken: hunter2 } }",
        ),
        operator("otel: { lightstep: { accessToken: hunter2 ]"),
    ];
    let messages = mistakes.map(Result::unwrap_err).join("\n");
    assert!(!messages.contains("hunter2"));
    insta::assert_snapshot!(messages);
}
