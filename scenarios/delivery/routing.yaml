name: each signal reaches only the endpoint that is attached for it
covers: [export.one-endpoint-per-signal]
matrix:
  # Vendors that take every signal would store a stray one, so the ledger would see it.
  endpoints:
    one-provider: { logs: OTEL_COLLECTOR, metrics: OTEL_COLLECTOR, traces: OTEL_COLLECTOR }
    three-providers: { logs: KRATOS, metrics: GRAFANA_CLOUD, traces: SERVICENOW }
  shape: [container, helm]
workload:
  shape: $shape
  send: { logs: 2000, spans: 2000, points: 2000 }
telemetry:
  - { provider: $endpoints.logs, types: [LOGS] }
  - { provider: $endpoints.metrics, types: [METRICS] }
  - { provider: $endpoints.traces, types: [TRACES] }
expect:
  - delivered: { at_least: 6000, unexpected: 0 }
  - attribute: { key: origin, equals: nvcf-byoo }
