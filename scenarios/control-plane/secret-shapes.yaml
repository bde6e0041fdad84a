name: a secret or endpoint that the collector could not use is refused, without being repeated
covers: [api.provider-rules, api.secret-shapes, api.secret-never-returned]
matrix:
  mistake:
    retired-provider:
      provider: TIMESTREAM
      value: a-rejected-token
      detail: >-
        Telemetry provider 'TIMESTREAM' is not supported. Supported providers: AZURE_MONITOR, DATADOG,
        GRAFANA_CLOUD, KRATOS, KRATOS_THANOS, OTEL_COLLECTOR, PROMETHEUS, SERVICENOW, SPLUNK
      type: METRICS
    unknown-provider:
      provider: ACME
      value: a-rejected-token
      detail: >-
        Telemetry provider 'ACME' is not supported. Supported providers: AZURE_MONITOR, DATADOG,
        GRAFANA_CLOUD, KRATOS, KRATOS_THANOS, OTEL_COLLECTOR, PROMETHEUS, SERVICENOW, SPLUNK
      type: LOGS
    list:
      { provider: DATADOG, type: LOGS, value: [a-rejected-token],
        detail: "Telemetry provider 'DATADOG': secret value must be a string or a JSON object" }
    number-in-a-field:
      { provider: GRAFANA_CLOUD, type: LOGS, value: { instanceId: 1234, apiKey: a-rejected-token },
        detail: "Telemetry provider 'GRAFANA_CLOUD': secret field 'instanceId' must be a string" }
    object-for-a-token:
      { provider: OTEL_COLLECTOR, type: LOGS, value: { token: a-rejected-token },
        detail: "Telemetry provider 'OTEL_COLLECTOR' with types [LOGS]: secret value must be a non-empty string" }
    token-for-an-object:
      { provider: GRAFANA_CLOUD, type: LOGS, value: a-rejected-token,
        detail: "Telemetry provider 'GRAFANA_CLOUD' with types [LOGS]: secret value must be a JSON object" }
    empty-is-not-set:
      { provider: AZURE_MONITOR, type: TRACES, value: { instrumentationKey: a-rejected-token, applicationId: "" },
        detail: "Telemetry provider 'AZURE_MONITOR' with types [TRACES]: secret is missing required fields [applicationId, liveEndpoint]" }
    kratos-logs-without-collector-id:
      { provider: KRATOS, type: LOGS, value: { clientCert: PEM, clientKey: a-rejected-token },
        detail: "Telemetry provider 'KRATOS' with types [LOGS]: secret is missing required fields [collectorId]" }
    certificate-without-key:
      { provider: PROMETHEUS, type: METRICS, value: { clientCert: PEM, caFile: PEM },
        detail: "Telemetry provider 'PROMETHEUS' with types [METRICS]: secret fields 'clientCert' and 'clientKey' must be set together" }
    no-tls-material:
      { provider: KRATOS_THANOS, type: METRICS, value: { password: a-rejected-token },
        detail: "Telemetry provider 'KRATOS_THANOS' with types [METRICS]: secret needs 'clientCert' and 'clientKey', 'caFile', or both" }
    line-break-in-a-header:
      { provider: SPLUNK, type: LOGS, value: "a-rejected-token\r\nX-Other: 1",
        detail: "Telemetry provider 'SPLUNK' with types [LOGS]: secret value must not contain line breaks, control characters or characters outside ASCII" }
steps:
  - call:
      post: /v2/nvcf/telemetries
      body:
        endpoint: https://vendor.test
        protocol: HTTP
        provider: $mistake.provider
        types: [$mistake.type]
        secret: { name: vendor, value: $mistake.value }
      status: 400
      reply: { type: "urn:nv-boot:problem-details:bad-request", detail: $mistake.detail }
      lacks: [a-rejected-token]
