name: a steady stream is held through an outage of four minutes, and then arrives whole
optional: true
matrix:
  # One provider for each exporter.
  sender:
    azure-monitor: { provider: AZURE_MONITOR, signal: LOGS }
    datadog: { provider: DATADOG, signal: LOGS }
    otel-collector: { provider: OTEL_COLLECTOR, signal: LOGS }
    prometheus: { provider: PROMETHEUS, signal: METRICS }
    servicenow: { provider: SERVICENOW, signal: TRACES }
    splunk: { provider: SPLUNK, signal: LOGS }
workload:
  send: { items: 240, rate: 1, batch: 2 }
telemetry:
  - { provider: $sender.provider, types: [$sender.signal] }
steps:
  - fault: { status: 503, for: 4m }
expect:
  - delivered: { lost: 0, refused: 0, duplicated: 0 }
