name: the metrics that a collector has only after an error are preserved too
covers: [compatibility.preserve, compatibility.no-total]
case: failing/$provider
matrix:
  provider: [AZURE_MONITOR, DATADOG, GRAFANA_CLOUD, KRATOS_THANOS, OTEL_COLLECTOR, PROMETHEUS]
workload:
  send: { logs: 4, spans: 4 }
telemetry:
  - { provider: $provider, types: [METRICS] }
  - { provider: OTEL_COLLECTOR, name: refusing, types: [LOGS, TRACES] }
steps:
  - fault: { signal: LOGS, status: 400 }
  - fault: { signal: TRACES, status: 400 }
  - fault: { signal: METRICS, status: 400, requests: 1 }
expect:
  - delivered: { rejected: 8, at_least: 0 }
  - preserved: {}
