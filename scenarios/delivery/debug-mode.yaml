name: debug mode logs each export, and changes none
covers: [options.debug-mode]
env: { BYOO_DEBUG_MODE: "true" }
workload:
  send: { items: 10 }
telemetry:
  - provider: GRAFANA_CLOUD
expect:
  - delivered: { at_least: 30 }
  - printed: { saying: '"log records":' }
  - printed: { saying: '"data points":' }
  - printed: { saying: '"spans":' }
