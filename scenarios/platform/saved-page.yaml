name: a page saved from a DCGM exporter stands in for the simulated one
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
cluster:
  pages:
    nvidia-dcgm-exporter: { file: files/dcgm.prom, pod: trainer-0 }
telemetry:
  - provider: OTEL_COLLECTOR
    types: [METRICS]
expect:
  - platform: {}
  - metric: { name: DCGM_FI_DEV_GPU_UTIL, by: device, sum: { nvidia1: 87 } }
