name: what a revoked key costs is counted, and not sent again
matrix:
  provider:
    [AZURE_MONITOR, DATADOG, GRAFANA_CLOUD, KRATOS, KRATOS_THANOS, OTEL_COLLECTOR, PROMETHEUS, SERVICENOW, SPLUNK]
workload:
  send: { items: 24 }
telemetry:
  - provider: $provider
steps:
  - wait: { stored: 24 }
  - fault: { revoke_key: true }
  - send: { items: 24 }
expect:
  - delivered: { rejected: { min: 24 }, lost: 0, at_least: 24 }
  - retries: {}
  - counters: {}
