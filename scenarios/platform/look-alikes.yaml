name: instance 1-sr-x gets nothing of pod 11-sr-x, pod 1-sr-x-x or its namesake in another namespace
covers: [export.platform, federation.selection, compatibility.filters]
values:
  stack:
    global:
      nvcaOperator:
        byoo:
          otelCollector:
            platformMetricsFederation: { target: "vmsingle.monitoring.svc.cluster.local:8428" }
telemetry:
  - provider: OTEL_COLLECTOR
    types: [METRICS]
expect:
  - platform: {}
  - delivered: { unexpected: 0 }
  - metric: { name: nvcf_worker_service_request_total, series: 1 }
  - metric: { name: kube_pod_container_status_running, series: 1 }
