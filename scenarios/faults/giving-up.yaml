name: an outage that outlasts the five minutes of retries costs only the oldest items, and they are counted
optional: true
matrix:
  sender:
    otel-collector: { provider: OTEL_COLLECTOR, signal: LOGS }
    prometheus: { provider: PROMETHEUS, signal: METRICS }
    splunk: { provider: SPLUNK, signal: LOGS }
workload:
  send: { items: 360, rate: 1, batch: 2 }
telemetry:
  - { provider: $sender.provider, types: [$sender.signal] }
steps:
  - fault: { status: 503, for: 6m }
expect:
  # An exporter gives up once its next attempt would be too late, which is up to 45 s early.
  - delivered: { lost: { min: 1, max: 105 }, refused: 0, duplicated: 0, at_least: 255 }
  - counters: {}
