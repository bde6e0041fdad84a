name: among 250 tenants and 1,000 GPUs, a tenant gets its own series and no other's
values:
  stack:
    global:
      nvcaOperator:
        byoo:
          otelCollector:
            platformMetricsFederation: { target: "vmsingle.monitoring.svc.cluster.local:8428" }
cluster: { tenants: 250, gpus: 4 }
telemetry:
  - provider: PROMETHEUS
expect:
  - platform: {}
  - metric: { name: DCGM_FI_DEV_GPU_UTIL, series: 4 }
