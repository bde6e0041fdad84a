name: a batch arrives though the vendor takes less at once and does not answer 413
# Grafana Cloud answers 429 to more than 500,000 bytes of spans, however long the sender waits.
workload:
  send: { spans: 1500, batch: 1500 }
telemetry:
  - { provider: GRAFANA_CLOUD, types: [TRACES] }
expect:
  - delivered: { at_least: 1500 }
