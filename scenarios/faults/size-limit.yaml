name: a batch that is too large for the vendor arrives in smaller ones
matrix:
  provider:
    [AZURE_MONITOR, DATADOG, GRAFANA_CLOUD, KRATOS, KRATOS_THANOS, OTEL_COLLECTOR, PROMETHEUS, SERVICENOW, SPLUNK]
workload:
  send: { items: 200 }
telemetry:
  - provider: $provider
steps:
  - fault: { size_limit: 16KiB }
expect:
  - delivered: { lost: 0, rejected: 0, duplicated: 0 }
