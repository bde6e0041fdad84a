name: a source that the store lacks or mislabels is diagnosed, although its job reports up = 1
covers: [federation.jobs, federation.stack-versions, federation.exported-prefix, monitoring.monitors, federation.selection]
matrix:
  monitors:
    stack-1.1.0:
      name: stack-1.1.0
      series: { worker: 1, gpu: 2 }
      missing: { kubernetes-cadvisor: not-scraped, kube-state-metrics: not-scraped }
    stack-1.0.0:
      name: stack-1.0.0
      series: { worker: 0, gpu: 0 }
      missing:
        nvcf-worker: stack-1.0.0
        nvidia-dcgm-exporter: stack-1.0.0
        kubernetes-cadvisor: not-scraped
        kube-state-metrics: not-scraped
    renamed-job:
      name: renamed-job
      series: { worker: 0, gpu: 2 }
      missing: { nvcf-worker: other-job, kubernetes-cadvisor: not-scraped, kube-state-metrics: not-scraped }
    monitoring-page:
      name: monitoring-page
      series: { worker: 0, gpu: 0 }
      missing:
        nvcf-worker: not-scraped
        nvidia-dcgm-exporter: not-scraped
        kubernetes-cadvisor: not-scraped
        kube-state-metrics: not-scraped
    dcgm-honors-labels:
      name: dcgm-honors-labels
      series: { worker: 1, gpu: 0 }
      missing: { nvidia-dcgm-exporter: no-exported-prefix }
values:
  stack:
    global:
      nvcaOperator:
        byoo:
          otelCollector:
            platformMetricsFederation: { target: "vmsingle.monitoring.svc.cluster.local:8428" }
cluster:
  store: { monitors: $monitors.name }
telemetry:
  - provider: OTEL_COLLECTOR
    types: [METRICS]
expect:
  - platform: { missing: $monitors.missing }
  - metric: { name: nvca_instance_type_capacity, series: 3 }
  - metric: { name: nvcf_worker_service_request_total, series: $monitors.series.worker }
  - metric: { name: DCGM_FI_DEV_GPU_UTIL, series: $monitors.series.gpu }
