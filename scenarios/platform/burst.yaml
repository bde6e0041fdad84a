name: a burst of requests shows in the spans, the logs, the worker and the GPUs alike
covers: [export.platform, export.otlp]
values:
  stack:
    global:
      nvcaOperator:
        byoo:
          otelCollector:
            platformMetricsFederation: { target: "vmsingle.monitoring.svc.cluster.local:8428" }
workload:
  send: { requests: 10 }
cluster: { gpu: H100, gpus: 2 }
telemetry:
  - provider: OTEL_COLLECTOR
steps:
  - cluster: { burst: 60 }
expect:
  - platform: {}
  # Each request gives three spans and two log records.
  - delivered: { at_least: 350 }
  - metric: { name: nvcf_worker_service_request_total, sum: 70 }
  - metric: { name: nvcf_worker_service_request_latency_seconds_count, sum: 70 }
  - metric: { name: DCGM_FI_DEV_POWER_USAGE, by: modelName, series: { NVIDIA H100 80GB HBM3: 2 } }
