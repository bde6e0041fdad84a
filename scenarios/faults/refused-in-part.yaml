name: a request that is stored in part and then refused is sent again, and nothing is lost
matrix:
  provider:
    [AZURE_MONITOR, DATADOG, GRAFANA_CLOUD, KRATOS, KRATOS_THANOS, OTEL_COLLECTOR, PROMETHEUS, SERVICENOW, SPLUNK]
workload:
  # Each series has one point. Prometheus would refuse the repeat of an older one as out of order.
  send: { items: 3 }
telemetry:
  - provider: $provider
steps:
  - fault: { status: 503, partial_success: 1, requests: 1 }
expect:
  - delivered: { lost: 0, duplicated: 2 }
  - retries: {}
