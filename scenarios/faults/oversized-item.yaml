name: an item that is too large does not take its neighbours with it
matrix:
  provider: [AZURE_MONITOR, DATADOG, GRAFANA_CLOUD, KRATOS, OTEL_COLLECTOR, SPLUNK]
workload:
  send: { logs: 6, kinds: [text-body, long-body] }
telemetry:
  - { provider: $provider, types: [LOGS] }
steps:
  - fault: { size_limit: 20KiB }
expect:
  - delivered: { rejected: { min: 3, max: 3 }, at_least: 3 }
  - retries: {}
  - counters: {}
