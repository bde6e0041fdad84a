name: federation reads the target that the operator chose, and nothing while it is off
covers: [federation.default-off, federation.target, federation.explicit-off, federation.default-target, federation.agent-check, export.collector-metrics]
matrix:
  setting:
    off-by-default:
      check: &unchecked 'state="unchecked"} 1'
      missing: federation-off
    explicitly-off:
      check: *unchecked
      value: { enabled: false, target: "vmsingle.monitoring.svc.cluster.local:8428" }
      missing: federation-off
    own-target:
      check: 'state="reachable"} 1'
      value: { target: "metrics.observability.svc.cluster.local:9090" }
      store: metrics.observability.svc.cluster.local:9090
    default-target:
      check: *unchecked
      value: { enabled: true }
      store: nvcf-byoo-prometheus-kube-prometheus.monitoring.svc.cluster.local:9090
    default-target-not-installed:
      check: *unchecked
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
steps:
  # The agent checks only a target that the operator named, and only while federation is on.
  - call: { to: agent, get: /metrics, eventually: true, contains: [$setting.check, 'state="unreachable"} 0'] }
expect:
  - platform: { all_missing: $setting.missing }
  - metric: { name: otelcol_* }
  - metric: { name: inference.tokens }
