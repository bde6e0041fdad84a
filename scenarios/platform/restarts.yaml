name: a restarted container and its predecessor stay two series
covers: [export.platform]
matrix:
  backend: [k8s, vm]
values:
  stack:
    global:
      nvcaOperator:
        byoo:
          otelCollector:
            platformMetricsFederation: { target: "vmsingle.monitoring.svc.cluster.local:8428" }
workload: { backend: $backend }
telemetry:
  - provider: OTEL_COLLECTOR
    types: [METRICS]
steps:
  - cluster: restart_container
expect:
  - platform: {}
  - metric: { name: container_cpu_usage_seconds_total, where: { container: inference }, series: 2 }
  - metric: { name: kube_pod_container_status_restarts_total, sum: 1 }
  - metric: { name: kube_pod_container_status_last_terminated_reason, by: reason, sum: { OOMKilled: 1 } }
