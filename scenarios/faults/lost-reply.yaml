name: a lost reply repeats one request at most, and loses nothing
matrix:
  provider:
    [AZURE_MONITOR, DATADOG, GRAFANA_CLOUD, KRATOS, KRATOS_THANOS, OTEL_COLLECTOR, PROMETHEUS, SERVICENOW, SPLUNK]
workload:
  send: { items: 24 }
telemetry:
  - provider: $provider
steps:
  - fault: { lose_reply: true, requests: 1 }
expect:
  - delivered: { lost: 0, duplicated: 24 }
