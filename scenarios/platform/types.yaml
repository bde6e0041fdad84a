name: counters and histograms keep their types in a direct scrape, and lose them through /federate
covers: [export.platform, compatibility.types]
matrix:
  backend:
    k8s:
      name: k8s
      counter: gauge
      latency: { name: nvcf_worker_service_request_latency_seconds_bucket, type: gauge, series: 11 }
    vm:
      name: vm
      counter: sum
      latency: { name: nvcf_worker_service_request_latency_seconds, type: histogram, series: 1 }
values:
  stack:
    global:
      nvcaOperator:
        byoo:
          otelCollector:
            platformMetricsFederation: { target: "vmsingle.monitoring.svc.cluster.local:8428" }
workload: { backend: $backend.name }
telemetry:
  - provider: OTEL_COLLECTOR
    types: [METRICS]
expect:
  - platform: {}
  - metric: { name: nvcf_worker_service_request_total, type: $backend.counter, sum: 20 }
  - metric: $backend.latency
