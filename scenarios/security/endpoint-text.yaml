name: an endpoint and a name reach the vendor as they were registered
covers: [security.tenant-text]
workload:
  send: { items: 10 }
telemetry:
  - { provider: OTEL_COLLECTOR, name: "0123", endpoint: "https://otel.example.test/a$$b;c='d'" }
expect:
  - delivered: { at_least: 30 }
