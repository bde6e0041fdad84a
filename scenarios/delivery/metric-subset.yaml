name: the metric subset is served in the pod, and the vendor still gets every metric
covers: [options.metric-subset, compatibility.filters]
env: { BYOO_METRIC_SUBSET_ENABLED: "true" }
workload:
  send: { file: files/streaming.jsonl }
telemetry:
  - { provider: OTEL_COLLECTOR, types: [METRICS] }
changes:
  resource: { delete: [metric_subset_enabled] }
steps:
  - scrape:
      port: 19091
      has: { FpsInstrument: 60 }
      # Not on the list, switched off on the point, and switched off on the resource.
      lacks: [QueueDepth, RtdInstrument, BpsInstrument]
expect:
  - delivered: { at_least: 4 }
