name: SIGKILL costs only what the sidecar held, and the next one carries on
matrix:
  provider:
    [AZURE_MONITOR, DATADOG, GRAFANA_CLOUD, KRATOS, KRATOS_THANOS, OTEL_COLLECTOR, PROMETHEUS, SERVICENOW, SPLUNK]
workload:
  send: { items: 400, rate: 400 }
telemetry:
  - provider: $provider
steps:
  - wait: { stored: 20 }
  - pod: kill
  - pod: restart
  - send: { items: 24 }
expect:
  - delivered: { lost: any, duplicated: 0, refused: any, indeterminate: any, at_least: 44 }
