name: series flow again, and the agent's next check passes, once a broken target is mended
covers: [federation.unreachable, federation.agent-check]
values:
  stack:
    global:
      nvcaOperator:
        byoo:
          otelCollector:
            platformMetricsFederation: { target: "vmsingle.monitoring.svc.cluster.local:8428" }
cluster:
  store: { condition: unreachable }
telemetry:
  - provider: OTEL_COLLECTOR
    types: [METRICS]
steps:
  - call:
      to: agent
      get: /healthz
      eventually: true
      reply: { components: { byoo-platform-metrics-federation: { status: unhealthy } } }
  - cluster: { store: garbage }
  - cluster: { store: healthy }
  - call:
      to: agent
      get: /healthz
      eventually: true
      reply: { components: { byoo-platform-metrics-federation: { status: healthy } } }
  - call: { to: agent, get: /metrics, contains: ['state="unreachable"} 0'] }
expect:
  - platform: {}
