name: a full queue pushes back on the workload, and drops nothing that it acknowledged
values:
  stack:
    global:
      nvcaOperator:
        byoo:
          otelCollector:
            batch: { sendBatchSize: 10, sendBatchMaxSize: 10 }
            exporterHelper: { sendingQueue: { queueSize: 4, numConsumers: 1 } }
matrix:
  provider: [OTEL_COLLECTOR, SPLUNK]
  protocol: [HTTP, GRPC]
workload:
  protocol: $protocol
  send: { logs: 400, batch: 10 }
telemetry:
  - { provider: $provider, types: [LOGS] }
steps:
  - fault: { status: 503 }
  - wait: { sent: 400 }
  - wait: { fault: fired }
  - repair
expect:
  - delivered: { refused: { min: 10 }, lost: 0, duplicated: 0, at_least: 40 }
  - counters: {}
