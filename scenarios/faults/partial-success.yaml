name: a partly accepted request is not sent again
matrix:
  provider:
    [AZURE_MONITOR, DATADOG, GRAFANA_CLOUD, KRATOS, KRATOS_THANOS, OTEL_COLLECTOR, PROMETHEUS, SERVICENOW, SPLUNK]
workload:
  send: { items: 24 }
telemetry:
  - provider: $provider
steps:
  - fault: { partial_success: 3, requests: 1 }
expect:
  - delivered: { rejected: { min: 1, max: 3 }, lost: 0, duplicated: 0 }
  - retries: {}
