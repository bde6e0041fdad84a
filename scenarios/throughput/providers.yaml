name: the cost of each provider and signal, in requests of 1,000
case: $provider/$signal
matrix:
  provider: [AZURE_MONITOR, DATADOG, GRAFANA_CLOUD, KRATOS, KRATOS_THANOS, OTEL_COLLECTOR, PROMETHEUS, SERVICENOW, SPLUNK]
  signal: [LOGS, METRICS, TRACES]
workload:
  send: { items: 100000, batch: 1000, rate: 20000 }
telemetry:
  - provider: $provider
    types: [$signal]
expect:
  - delivered: { lost: 0, duplicated: 0 }
  - performance: {}
