name: SIGTERM during an outage loses nothing if the vendor returns within the grace period
matrix:
  # Datadog has a client for each signal. Elsewhere one signal stands for all.
  sender:
    azure-monitor: { provider: AZURE_MONITOR, signal: LOGS }
    datadog-logs: { provider: DATADOG, signal: LOGS }
    datadog-metrics: { provider: DATADOG, signal: METRICS }
    datadog-traces: { provider: DATADOG, signal: TRACES }
    grafana-cloud: { provider: GRAFANA_CLOUD, signal: METRICS }
    kratos: { provider: KRATOS, signal: TRACES }
    kratos-thanos: { provider: KRATOS_THANOS, signal: METRICS }
    otel-collector: { provider: OTEL_COLLECTOR, signal: LOGS }
    prometheus: { provider: PROMETHEUS, signal: METRICS }
    servicenow: { provider: SERVICENOW, signal: TRACES }
    splunk: { provider: SPLUNK, signal: LOGS }
workload:
  send: { items: 24 }
telemetry:
  - { provider: $sender.provider, types: [$sender.signal] }
steps:
  - fault: { status: 503 }
  - wait: { sent: 24 }
  - wait: { fault: fired }
  - pod: terminate
  - wait: { for: 300ms }
  - repair
expect:
  - delivered: { lost: 0, duplicated: 0 }
  - shutdown: {}
