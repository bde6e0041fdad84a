name: every kind of item arrives, or is named as not representable
covers: [providers.table, export.otlp]
case: $provider/$signal/every-kind
matrix:
  provider:
    [AZURE_MONITOR, DATADOG, GRAFANA_CLOUD, KRATOS, KRATOS_THANOS, OTEL_COLLECTOR, PROMETHEUS, SERVICENOW, SPLUNK]
  # Four of each kind of log and span. Each kind of point gets two series of four.
  signal:
    logs: { type: LOGS, items: 140 }
    metrics: { type: METRICS, items: 312 }
    traces: { type: TRACES, items: 144 }
workload:
  send: { items: $signal.items, kinds: [every] }
telemetry:
  - provider: $provider
    types: [$signal.type]
expect:
  - delivered: { lost: 0, altered: 0 }
