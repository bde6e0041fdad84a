name: byoo.otelCollector reaches the running collector
covers: [values.collector-options]
values:
  stack:
    global: { nvcaOperator: { byoo: { otelCollector: { batch: { sendBatchSize: 10, sendBatchMaxSize: 10 } } } } }
workload: { send: { logs: 200 } }
telemetry:
  - { provider: OTEL_COLLECTOR, types: [LOGS] }
steps:
  # By default these would leave in one request.
  - wait: { requests: 20 }
expect:
  - delivered: { at_least: 200 }
