name: federation reads the target that the operator chose, and nothing while it is off
covers: [federation.default-off, federation.target, federation.explicit-off, federation.default-target, export.collector-metrics]
matrix:
  setting:
    off-by-default:
      missing: federation-off
    explicitly-off:
      value: { enabled: false, target: "vmsingle.monitoring.svc.cluster.local:8428" }
      missing: federation-off
    own-target:
      value: { target: "metrics.observability.svc.cluster.local:9090" }
      store: metrics.observability.svc.cluster.local:9090
    default-target:
      value: { enabled: true }
      store: nvcf-byoo-prometheus-kube-prometheus.monitoring.svc.cluster.local:9090
    default-target-not-installed:
      value: { enabled: true }
      missing: unreachable
values:
  stack:
    global:
      nvcaOperator:
        byoo:
          otelCollector:
            platformMetricsFederation: $setting.value
cluster:
  store: { at: $setting.store }
telemetry:
  - provider: OTEL_COLLECTOR
    types: [METRICS]
expect:
  - platform: { all_missing: $setting.missing }
  - metric: { name: otelcol_* }
  - metric: { name: inference.tokens }
