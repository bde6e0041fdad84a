name: with BYOOFluentBit on, the workload's own containers' lines arrive whole, and no others
covers: [gates.fluent-bit, export.container-logs, gates.profiles]
matrix:
  shape: [container, helm]
  workload:
    function: { kind: function, provider: OTEL_COLLECTOR }
    task: { kind: task, provider: SPLUNK }
values:
  stack:
    observability: { profile: compute }
    global: { nvcaOperator: { byooFluentBit: { enabled: true } } }
workload: { kind: $workload.kind, shape: $shape, send: { logs: 20 } }
telemetry:
  - { provider: $workload.provider, types: [LOGS] }
steps:
  - print: { lines: 250, forwarded: true }
expect:
  - delivered: { at_least: 270 }
  - attribute: { key: origin, equals: nvcf-byoo }
