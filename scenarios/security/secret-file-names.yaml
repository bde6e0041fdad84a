name: one endpoint's secret cannot overwrite another's
covers: [security.secret-files]
workload:
  send: { items: 10 }
telemetry:
  - { provider: GRAFANA_CLOUD, types: [METRICS], name: team }
  - { provider: SPLUNK, name: team-apiKey }
expect:
  - delivered: { at_least: 20 }
