name: federated metrics, the collector's own and the workload's arrive as their sources offer them
covers: [compatibility.preserve, compatibility.no-total, compatibility.pod-sandbox]
case: k8s/$provider
matrix:
  provider: [AZURE_MONITOR, DATADOG, GRAFANA_CLOUD, KRATOS_THANOS, OTEL_COLLECTOR, PROMETHEUS]
values:
  stack:
    global:
      nvcaOperator:
        byoo:
          otelCollector:
            platformMetricsFederation: { target: "vmsingle.monitoring.svc.cluster.local:8428" }
workload:
  send: { requests: 20 }
cluster: { mig: true }
telemetry:
  - provider: $provider
expect:
  - preserved: {}
