name: the cost of payloads that nothing was tuned on
matrix:
  payload:
    sdk-logs: { signal: LOGS, send: { requests: 20000, batch: 1000, rate: 20000 } }
    sdk-spans: { signal: TRACES, send: { requests: 20000, batch: 1000, rate: 20000 } }
    structured-logs:
      signal: LOGS
      send: { logs: 100000, batch: 1000, rate: 20000, kinds: [map-body, multiline-body, unicode-body, nested-attributes] }
    distributions:
      signal: METRICS
      send: { points: 100000, batch: 1000, rate: 20000, kinds: [histogram, exponential-histogram, summary] }
workload:
  send: $payload.send
telemetry:
  - provider: OTEL_COLLECTOR
    types: [$payload.signal]
expect:
  - delivered: { lost: 0, duplicated: 0 }
  - performance: {}
