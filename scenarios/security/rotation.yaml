name: rotating secrets under load closes no port and loses nothing
covers: [security.rotation, api.update-secret]
supervised: true
matrix:
  vendors:
    tokens: { logs: SPLUNK, metrics: GRAFANA_CLOUD, traces: SERVICENOW }
    certificates: { logs: KRATOS, metrics: PROMETHEUS, traces: KRATOS }
    keys: { logs: AZURE_MONITOR, metrics: OTEL_COLLECTOR, traces: DATADOG }
workload:
  send: { items: 200, rate: 200 }
telemetry:
  - { provider: $vendors.logs, types: [LOGS] }
  - { provider: $vendors.metrics, types: [METRICS] }
  - { provider: $vendors.traces, types: [TRACES] }
steps:
  - wait: { sent: 60 }
  - secrets: rotate
  - wait: { stored: 600 }
  - secrets: revoke-old
  - send: { items: 20 }
expect:
  - delivered: { at_least: 660 }
