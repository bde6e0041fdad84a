name: a steady stream of small requests arrives whole
workload:
  send: { items: 1000, rate: 2000, batch: 10 }
telemetry:
  - provider: OTEL_COLLECTOR
expect:
  - delivered: { at_least: 3000 }
