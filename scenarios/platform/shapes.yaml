name: every series about the workload arrives, and none about its neighbours
covers: [export.platform, federation.target, compatibility.pod-sandbox, renderer.matrix, renderer.allow-lists, renderer.direct-scrapes]
matrix:
  workload:
    k8s-container: { backend: k8s, shape: container }
    k8s-helm: { backend: k8s, shape: helm }
    vm-container: { backend: vm, shape: container }
    vm-helm: { backend: vm, shape: helm, kind: task }
values:
  stack:
    global:
      nvcaOperator:
        byoo:
          otelCollector:
            platformMetricsFederation: { target: "vmsingle.monitoring.svc.cluster.local:8428" }
workload: $workload
cluster: { tenants: 6 }
telemetry:
  - provider: OTEL_COLLECTOR
    types: [METRICS]
expect:
  - platform: {}
  - metric: { name: container_network_receive_bytes_total, where: { container: POD } }
  - metric: { name: container_cpu_usage_seconds_total, where: { container: POD } }
  - metric: { name: container_memory_working_set_bytes, where: { container: POD } }
  - metric: { name: otelcol_* }
  - metric: { name: DCGM_FI_DEV_GPU_UTIL }
  - metric: { name: DCGM_FI_DEV_GPU_TEMP, series: 0 }
