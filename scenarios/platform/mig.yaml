name: two MIG slices of one GPU stay two series, and the third slice stays its owner's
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
cluster: { gpu: A100, gpus: 1, mig: true }
telemetry:
  - provider: OTEL_COLLECTOR
    types: [METRICS]
expect:
  - platform: {}
  - metric: { name: DCGM_FI_PROF_SM_ACTIVE, where: { device: nvidia0 }, series: 2 }
