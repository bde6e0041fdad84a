name: each provider is registered for the signals and with the secret that it takes, and no other
covers: [providers.table, api.provider-rules, api.secret-shapes, api.update-secret]
matrix:
  row:
    AZURE_MONITOR:
      provider: AZURE_MONITOR
      types: [LOGS, METRICS, TRACES]
      secret: { instrumentationKey: the-instrumentation-key, applicationId: app, liveEndpoint: "https://live.test" }
      unusable: { other: field }
      because: "missing required fields [instrumentationKey, applicationId, liveEndpoint]"
    DATADOG:
      provider: DATADOG
      types: [LOGS, METRICS, TRACES]
      secret: the-datadog-key
      unusable: { apiKey: the-datadog-key }
      because: "secret value must be a non-empty string"
    GRAFANA_CLOUD:
      provider: GRAFANA_CLOUD
      types: [LOGS, METRICS, TRACES]
      secret: { instanceId: "1234", apiKey: the-grafana-key }
      unusable: { instanceId: "", apiKey: "" }
      because: "missing required fields [instanceId, apiKey]"
    KRATOS:
      provider: KRATOS
      types: [LOGS, TRACES]
      secret: { collectorId: c-1, clientCert: PEM, clientKey: the-private-key }
      unusable: { caFile: PEM }
      because: "missing required fields [collectorId, clientCert, clientKey]"
      status: 400
      refusal: "Telemetry provider 'KRATOS' does not support types [METRICS]. Supported types: [LOGS, TRACES]"
    KRATOS_THANOS:
      provider: KRATOS_THANOS
      types: [METRICS]
      secret: { caFile: PEM }
      unusable: { clientKey: the-private-key, caFile: PEM }
      because: "'clientCert' and 'clientKey' must be set together"
      status: 400
      refusal: "Telemetry provider 'KRATOS_THANOS' does not support types [LOGS, TRACES]. Supported types: [METRICS]"
    OTEL_COLLECTOR:
      provider: OTEL_COLLECTOR
      types: [LOGS, METRICS, TRACES]
      secret: the-bearer-token
      unusable: { token: the-bearer-token }
      because: "secret value must be a non-empty string"
    PROMETHEUS:
      provider: PROMETHEUS
      types: [METRICS]
      secret: { clientCert: PEM, clientKey: the-private-key }
      unusable: { clientCert: "", clientKey: "", caFile: "" }
      because: "secret needs 'clientCert' and 'clientKey', 'caFile', or both"
      status: 400
      refusal: "Telemetry provider 'PROMETHEUS' does not support types [LOGS, TRACES]. Supported types: [METRICS]"
    SERVICENOW:
      provider: SERVICENOW
      types: [TRACES]
      secret: otel_the-token
      unusable: { token: otel_the-token }
      because: "secret value must be a non-empty string"
      status: 400
      refusal: "Telemetry provider 'SERVICENOW' does not support types [LOGS, METRICS]. Supported types: [TRACES]"
    SPLUNK:
      provider: SPLUNK
      types: [LOGS]
      secret: the-hec-token
      unusable: { token: the-hec-token }
      because: "secret value must be a non-empty string"
      status: 400
      refusal: "Telemetry provider 'SPLUNK' does not support types [METRICS, TRACES]. Supported types: [LOGS]"
steps:
  - call:
      post: /v2/nvcf/telemetries
      body:
        endpoint: https://vendor.test
        protocol: HTTP
        provider: $row.provider
        types: $row.types
        secret: { name: its-own-types, value: $row.secret }
      reply: { telemetry: { provider: $row.provider, types: $row.types } }
      save: { id: /telemetry/telemetryId }
  - call:
      post: /v2/nvcf/telemetries
      body:
        endpoint: https://vendor.test
        protocol: HTTP
        provider: $row.provider
        types: [LOGS, METRICS, TRACES]
        secret: { name: every-type, value: $row.secret }
      status: $row.status
      reply: { detail: $row.refusal }
  - call:
      post: /v2/nvcf/telemetries
      body:
        endpoint: https://vendor.test
        protocol: HTTP
        provider: $row.provider
        types: $row.types
        secret: { name: unusable, value: $row.unusable }
      status: 400
      contains: [$row.because]
  - call:
      put: &secret "/v2/nvcf/secrets/telemetries/{{id}}"
      body: { secret: { name: its-own-types, value: $row.unusable } }
      status: 400
      contains: [$row.because]
  - call: { put: *secret, body: { secret: { name: its-own-types, value: $row.secret } }, status: 204 }
