name: container logs need the gate and a logs endpoint, while OTLP flows without them
covers: [gates.fluent-bit, troubleshooting.container-logs]
matrix:
  without:
    the-gate: { enabled: false, types: [LOGS, TRACES] }
    a-logs-endpoint: { enabled: true, types: [TRACES] }
values:
  stack: { global: { nvcaOperator: { byooFluentBit: { enabled: $without.enabled } } } }
workload: { send: { items: 20 } }
telemetry:
  - { provider: OTEL_COLLECTOR, types: $without.types }
steps:
  - print: { lines: 50, forwarded: false }
  - call: { to: agent, get: /pods, contains: [byoo-otel-collector], lacks: [fluentbit-logs] }
expect:
  - delivered: { at_least: 20, unexpected: 0 }
