name: a steady stream is held through an outage of 36 s, and then arrives whole
# Only real time shows a limit that a subject keeps outside its config.
real_time: true
values:
  stack:
    global:
      nvcaOperator:
        byoo:
          otelCollector:
            exporterHelper: { retryOnFailure: { initialInterval: 200ms, maxInterval: 500ms } }
workload:
  # The batch processor makes about eighty requests of each signal.
  send: { items: 160, rate: 10, batch: 1 }
telemetry:
  - { provider: SPLUNK, types: [LOGS] }
  - { provider: OTEL_COLLECTOR, types: [TRACES] }
steps:
  - fault: { status: 503 }
  - wait: { for: 36s }
  - repair
expect:
  - delivered: { lost: 0, refused: 0, duplicated: 0 }
