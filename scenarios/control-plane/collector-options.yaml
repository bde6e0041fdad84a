name: byoo.otelCollector and mergeConfig both reach the running collector
covers: [values.collector-options, values.merge-config]
values:
  stack:
    global:
      nvcaOperator:
        byoo: { otelCollector: { batch: { sendBatchSize: 10, sendBatchMaxSize: 10 } } }
        agentConfig: { mergeConfig: "agent: { byooDebugMode: { enabled: true } }" }
workload: { send: { logs: 200 } }
telemetry:
  - { provider: OTEL_COLLECTOR, types: [LOGS] }
steps:
  # By default these would leave in one request.
  - wait: { requests: 20 }
expect:
  - delivered: { at_least: 200 }
  - printed: { saying: '"log records":' }
