name: each provider is registered for the signals that it takes, and for no other
covers: [providers.table, api.provider-rules]
matrix:
  row:
    AZURE_MONITOR:
      provider: AZURE_MONITOR
      types: [LOGS, METRICS, TRACES]
      secret: { instrumentationKey: the-instrumentation-key, applicationId: app, liveEndpoint: "https://live.test" }
    DATADOG:
      provider: DATADOG
      types: [LOGS, METRICS, TRACES]
      secret: the-datadog-key
    GRAFANA_CLOUD:
      provider: GRAFANA_CLOUD
      types: [LOGS, METRICS, TRACES]
      secret: { instanceId: "1234", apiKey: the-grafana-key }
    KRATOS:
      provider: KRATOS
      types: [LOGS, TRACES]
      secret: { collectorId: c-1, clientCert: PEM, clientKey: the-private-key }
      status: 400
      refusal: "Telemetry provider 'KRATOS' does not support types [METRICS]. Supported types: [LOGS, TRACES]"
    KRATOS_THANOS:
      provider: KRATOS_THANOS
      types: [METRICS]
      secret: { caFile: PEM }
      status: 400
      refusal: "Telemetry provider 'KRATOS_THANOS' does not support types [LOGS, TRACES]. Supported types: [METRICS]"
    OTEL_COLLECTOR:
      provider: OTEL_COLLECTOR
      types: [LOGS, METRICS, TRACES]
      secret: the-bearer-token
    PROMETHEUS:
      provider: PROMETHEUS
      types: [METRICS]
      secret: { clientCert: PEM, clientKey: the-private-key }
      status: 400
      refusal: "Telemetry provider 'PROMETHEUS' does not support types [LOGS, TRACES]. Supported types: [METRICS]"
    SERVICENOW:
      provider: SERVICENOW
      types: [TRACES]
      secret: otel_the-token
      status: 400
      refusal: "Telemetry provider 'SERVICENOW' does not support types [LOGS, METRICS]. Supported types: [TRACES]"
    SPLUNK:
      provider: SPLUNK
      types: [LOGS]
      secret: the-hec-token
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
