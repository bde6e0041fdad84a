name: recorded points that share a second arrive as one series
matrix:
  # They keep a point's nanoseconds, its milliseconds and its second.
  provider: [OTEL_COLLECTOR, PROMETHEUS, DATADOG]
workload:
  send: { file: files/one-second.jsonl }
telemetry:
  - { provider: $provider, types: [METRICS] }
expect:
  - delivered: { at_least: 3 }
  - metric: { name: queue_depth, series: 1 }
