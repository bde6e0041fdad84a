name: at its memory limit the sidecar pushes back, and drops nothing that it acknowledged
values:
  stack:
    global:
      nvcaOperator:
        byoo:
          otelCollector:
            memoryLimiter: { limitMiB: 2, spikeLimitMiB: 1 }
workload:
  send: { logs: 0, batch: 10, body_size: 20KiB }
telemetry:
  - { provider: OTEL_COLLECTOR, types: [LOGS] }
steps:
  - fault: { status: 503 }
  # A real Collector looks at its memory once a second.
  - wait: { for: 1500ms }
  - send: { logs: 400 }
  - wait: { fault: fired }
  - repair
expect:
  - delivered: { refused: { min: 10 }, lost: 0, duplicated: 0 }
  - counters: {}
