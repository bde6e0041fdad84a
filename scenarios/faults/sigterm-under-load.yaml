name: SIGTERM under load loses nothing that was acknowledged
matrix:
  provider:
    [AZURE_MONITOR, DATADOG, GRAFANA_CLOUD, KRATOS, KRATOS_THANOS, OTEL_COLLECTOR, PROMETHEUS, SERVICENOW, SPLUNK]
workload:
  send: { items: 600, rate: 600 }
telemetry:
  - provider: $provider
steps:
  - wait: { sent: 200 }
  - pod: terminate
expect:
  - delivered: { lost: 0, duplicated: 0, refused: any, indeterminate: any, at_least: 200 }
  - shutdown: {}
