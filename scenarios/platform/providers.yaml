name: platform series keep their values and labels through each provider's translation
covers: [export.platform, providers.table]
matrix:
  provider: [AZURE_MONITOR, DATADOG, PROMETHEUS]
  backend: [k8s, vm]
values:
  stack:
    global:
      nvcaOperator:
        byoo:
          otelCollector:
            platformMetricsFederation: { target: "vmsingle.monitoring.svc.cluster.local:8428" }
workload: { backend: $backend }
telemetry:
  - provider: $provider
    types: [METRICS]
steps:
  - cluster: { burst: 30 }
expect:
  - platform: {}
