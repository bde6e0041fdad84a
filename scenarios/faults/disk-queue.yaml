name: a queue on disk survives SIGKILL in an outage
optional: true
config: files/disk-queue.yaml
workload:
  send: { logs: 100, batch: 10 }
telemetry:
  - { provider: OTEL_COLLECTOR, types: [LOGS], name: backend, endpoint: "https://otlp.example.test" }
steps:
  - fault: { status: 503 }
  - wait: { sent: 100 }
  - wait: { fault: fired }
  - pod: kill
  - pod: restart
  - repair
  - send: { logs: 10 }
expect:
  - delivered: { lost: 0, duplicated: 0, at_least: 110 }
