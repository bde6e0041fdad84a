name: an instrumented inference server's telemetry arrives whole
covers: [providers.table, export.otlp, ports.otlp, ports.health, attach.functions, attach.tasks, providers.otlp-base-url, providers.kratos-url, providers.kratos-collector-id, renderer.matrix]
case: $provider/$signal/$protocol/$kind
matrix:
  provider:
    [AZURE_MONITOR, DATADOG, GRAFANA_CLOUD, KRATOS, KRATOS_THANOS, OTEL_COLLECTOR, PROMETHEUS, SERVICENOW, SPLUNK]
  signal: [LOGS, METRICS, TRACES]
  protocol: [HTTP, GRPC]
  kind: [function, task]
workload:
  kind: $kind
  protocol: $protocol
  send: { requests: 20 }
telemetry:
  - provider: $provider
    types: [$signal]
expect:
  - delivered: { lost: 0, duplicated: 0 }
