name: the CPU that a mix of all three signals takes
workload:
  send: { items: 25000, batch: 1000, rate: 25000 }
telemetry:
  - provider: OTEL_COLLECTOR
expect:
  - delivered: { lost: 0, duplicated: 0 }
  - performance: {}
