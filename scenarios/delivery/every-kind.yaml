name: every kind of item arrives, or is named as not representable
covers: [providers.table, export.otlp]
case: $provider/$signal/every-kind
matrix:
  provider:
    [AZURE_MONITOR, DATADOG, GRAFANA_CLOUD, KRATOS, KRATOS_THANOS, OTEL_COLLECTOR, PROMETHEUS, SERVICENOW, SPLUNK]
  signal: [LOGS, METRICS, TRACES]
workload:
  send: { items: 120, kinds: [every] }
telemetry:
  - provider: $provider
    types: [$signal]
expect:
  - delivered: { lost: 0, altered: 0 }
