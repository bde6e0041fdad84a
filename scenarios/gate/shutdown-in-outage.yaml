name: SIGTERM in an outage loses nothing if the vendor returns 4 s later
workload:
  send: { items: 24 }
telemetry:
  - { provider: SPLUNK, types: [LOGS] }
  - { provider: OTEL_COLLECTOR, types: [TRACES] }
steps:
  - fault: { status: 503 }
  - wait: { sent: 48 }
  - wait: { fault: fired }
  - pod: terminate
  # Long enough that a subject which gives up has surely done so, even on a busy machine.
  - wait: { for: 4s }
  - repair
expect:
  - delivered: { lost: 0, duplicated: 0 }
  - shutdown: {}
