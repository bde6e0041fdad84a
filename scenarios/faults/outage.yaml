name: an outage loses nothing and repeats nothing
matrix:
  provider:
    [AZURE_MONITOR, DATADOG, GRAFANA_CLOUD, KRATOS, KRATOS_THANOS, OTEL_COLLECTOR, PROMETHEUS, SERVICENOW, SPLUNK]
  outage:
    unavailable: { status: 503, for: 500ms }
    reset: { reset: true, for: 500ms }
    refused-connections: { refuse_connections: true, for: 500ms }
    expired-certificate: { certificate: expired, for: 500ms }
    untrusted-certificate: { certificate: untrusted, for: 500ms }
workload:
  send: { items: 24 }
telemetry:
  - provider: $provider
steps:
  - fault: $outage
expect:
  - delivered: { lost: 0, duplicated: 0 }
