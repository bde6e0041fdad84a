name: a slow or oversized reply to a stored request changes nothing
matrix:
  provider:
    [AZURE_MONITOR, DATADOG, GRAFANA_CLOUD, KRATOS, KRATOS_THANOS, OTEL_COLLECTOR, PROMETHEUS, SERVICENOW, SPLUNK]
  reply:
    slow: { slow_reply: 700ms, requests: 1 }
    oversized: { reply_size: 5MiB, requests: 1 }
workload:
  send: { items: 24 }
telemetry:
  - provider: $provider
steps:
  - fault: $reply
  - wait: { fault: fired }
  - send: { items: 24 }
expect:
  - delivered: { lost: 0, duplicated: 0 }
