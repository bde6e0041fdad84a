name: each kind of workload shows what it is doing
covers: [export.platform]
matrix:
  of:
    training:
      kind: task
      send: { items: 1 }
      cluster: { profile: training }
      shows: { name: DCGM_FI_DEV_GPU_UTIL, by: modelName, series: { NVIDIA A100-SXM4-80GB: 4 } }
    idle:
      send: { items: 1 }
      cluster: { profile: idle }
      shows: { name: DCGM_FI_DEV_GPU_UTIL, by: modelName, sum: { NVIDIA L40S: 0 } }
    crash-loop:
      send: { items: 1 }
      cluster: { profile: crash-loop }
      shows: { name: kube_pod_container_status_waiting_reason, by: reason, sum: { CrashLoopBackOff: 1 } }
    streaming:
      send: { sessions: 8 }
      cluster: { profile: streaming }
      shows: { name: nvcf_worker_service_stream_active, sum: 2 }
values:
  stack:
    global:
      nvcaOperator:
        byoo:
          otelCollector:
            platformMetricsFederation: { target: "vmsingle.monitoring.svc.cluster.local:8428" }
workload: { kind: $of.kind, send: $of.send }
cluster: $of.cluster
telemetry:
  - provider: OTEL_COLLECTOR
    types: [METRICS]
expect:
  - platform: {}
  - metric: $of.shows
