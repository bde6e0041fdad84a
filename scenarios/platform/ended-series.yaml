name: the series of a pod that is gone stop arriving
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
workload: { backend: $backend, shape: helm }
telemetry:
  - provider: OTEL_COLLECTOR
    types: [METRICS]
steps:
  - cluster: scale_down
  # Brings a later scrape, in which the ledger would find any series that had lingered.
  - cluster: { burst: 5 }
expect:
  - platform: {}
  - metric: { name: kube_deployment_status_replicas, sum: 1 }
