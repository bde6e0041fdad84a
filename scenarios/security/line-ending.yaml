name: a secret that was saved with a line ending works
covers: [security.trailing-newline]
workload:
  send: { items: 10 }
telemetry:
  - { provider: KRATOS, types: [LOGS], secret_suffix: "\n" }
  - { provider: GRAFANA_CLOUD, types: [METRICS], secret_suffix: "\r\n" }
  - { provider: SERVICENOW, secret_suffix: "\n" }
expect:
  - delivered: { at_least: 30 }
