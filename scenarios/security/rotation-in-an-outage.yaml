name: data that awaits a retry survives a rotation, and goes out with the new secret
covers: [security.rotation]
supervised: true
workload:
  send: { logs: 100 }
telemetry:
  - { provider: OTEL_COLLECTOR, types: [LOGS] }
steps:
  - fault: { status: 503 }
  - wait: { fault: fired }
  - secrets: rotate
  # One attempt may have been under way with the old secret.
  - wait: { more_requests: 2 }
  - secrets: revoke-old
  - repair
  - send: { logs: 10 }
expect:
  - delivered: { at_least: 110 }
