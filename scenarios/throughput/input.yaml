name: the cost of other ways to send logs
matrix:
  way:
    grpc: { protocol: GRPC, batch: 1000 }
    json: { encoding: json, batch: 1000 }
    requests-of-10: { batch: 10 }
    long-lines: { batch: 100, body_size: 2 KB }
workload:
  protocol: $way.protocol
  send: { logs: 100000, rate: 20000, batch: $way.batch, encoding: $way.encoding, body_size: $way.body_size }
telemetry:
  - provider: OTEL_COLLECTOR
    types: [LOGS]
expect:
  - delivered: { lost: 0, duplicated: 0 }
  - performance: {}
