name: secrets stay in their folder, readable by their owner alone
covers: [security.secret-files]
workload:
  send: { items: 10 }
telemetry:
  - provider: GRAFANA_CLOUD
    secret: { instanceId: "1234567", apiKey: glc_the-api-key, /../../outside: a-field-of-its-own }
steps:
  - secrets: audit
expect:
  - delivered: { at_least: 30 }
