name: a function with endpoints is rejected, once, on a cluster whose gates are off
covers: [gates.profiles, gates.values, troubleshooting.rejection]
matrix:
  cluster:
    control-profile:
      values: { stack: { observability: { profile: control } } }
      flags: &observability >-
        Bring Your Own Observability (BYOO) is disabled on this cluster: the function requests
        telemetries, but these NVCA feature flags are not enabled: BYOObservability. Enable them on the
        cluster, or deploy without telemetries.
    disabled-profile:
      values: { stack: { observability: { profile: disabled } } }
      flags: *observability
    standalone-default:
      values: { operator: {} }
      flags: *observability
    translator-turned-off:
      values: { stack: { global: { nvcaOperator: { selfManaged: { featureGateValues: [-UseFunctionTranslator] } } } } }
      flags: >-
        Bring Your Own Observability (BYOO) is disabled on this cluster: the function requests
        telemetries, but these NVCA feature flags are not enabled: UseFunctionTranslator. Enable them on
        the cluster, or deploy without telemetries.
    both-turned-off:
      values:
        stack:
          global:
            nvcaOperator:
              selfManaged: { featureGateValues: [-UseFunctionTranslator, -BYOObservability] }
      flags: >-
        Bring Your Own Observability (BYOO) is disabled on this cluster: the function requests
        telemetries, but these NVCA feature flags are not enabled: BYOObservability,
        UseFunctionTranslator. Enable them on the cluster, or deploy without telemetries.
values: $cluster.values
steps:
  - stored_earlier: { name: hec, provider: SPLUNK, types: [LOGS] }
  - call:
      post: /v2/nvcf/functions
      body: { name: llm, inferenceUrl: /, containerImage: i, telemetries: { logsTelemetryId: "{{hec}}" } }
      save: { function: /function/id, version: /function/versionId }
  - call:
      post: "/v2/nvcf/deployments/functions/{{function}}/versions/{{version}}"
      body: &one-gpu { deploymentSpecifications: [{ gpu: H100, instanceType: small, minInstances: 1, maxInstances: 1 }] }
      reply: { deployment: { functionStatus: DEPLOYING, healthInfo: null } }
  - call:
      get: "/v2/nvcf/deployments/functions/{{function}}/versions/{{version}}"
      eventually: true
      reply: { deployment: { functionStatus: ERROR, healthInfo: [{ gpu: H100, error: $cluster.flags }] } }
  # The same function without endpoints runs. By then the agent has had its chance to retry.
  - call:
      post: "/v2/nvcf/functions/{{function}}/versions"
      body: { name: llm, inferenceUrl: /, containerImage: i }
      save: { plain: /function/versionId }
  - call: { post: "/v2/nvcf/deployments/functions/{{function}}/versions/{{plain}}", body: *one-gpu }
  - call:
      to: agent
      get: /pods
      eventually: true
      reply: { instances: [{ pod: { containers: [{ name: inference }, { name: utils }] } }] }
  # Events are in the order of their names, so the last count before the next family is of rejections.
  - call:
      to: agent
      get: /metrics
      contains:
        - 'nvca_events_total{nvca_event_name="WorkloadRejected"'
        - "} 1\n# HELP nvca_byoo_platform_metrics_federation_state"
  - call:
      get: "/v2/nvcf/deployments/functions/{{function}}/versions/{{version}}"
      reply: { deployment: { functionStatus: ERROR, healthInfo: [{}] } }
