name: a vendor that asks for a pause gets it
matrix:
  provider:
    [AZURE_MONITOR, DATADOG, GRAFANA_CLOUD, KRATOS, KRATOS_THANOS, OTEL_COLLECTOR, PROMETHEUS, SERVICENOW, SPLUNK]
workload:
  send: { items: 24 }
telemetry:
  - provider: $provider
steps:
  - fault: { status: 429, retry_after: 2s, requests: 1 }
expect:
  - delivered: { lost: 0, duplicated: 0 }
  - retries: {}
