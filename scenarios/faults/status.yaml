name: a refused request is sent again if its protocol says so, and counted if not
covers: [ports.metrics]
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
  status: [401, 413, 429, 500, 502, 503]
workload:
  send: { items: 24 }
telemetry:
  - { provider: $sender.provider, types: [$sender.signal] }
steps:
  - fault: { status: $status, requests: 1 }
  - wait: { fault: fired }
  - send: { items: 24 }
expect:
  # Only a status that the protocol does not retry makes an item "rejected" rather than "lost".
  - delivered: { lost: 0, rejected: 24, at_least: 24 }
  - retries: {}
  - counters: {}
