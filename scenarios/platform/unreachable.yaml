name: an unreachable target gives up = 0 and a warning from the agent, and harms nothing else
covers: [federation.unreachable, federation.agent-check, federation.scrape-errors]
values:
  stack:
    global:
      nvcaOperator:
        byooFluentBit: { enabled: true }
        byoo:
          otelCollector:
            platformMetricsFederation: { target: "vmsingle.monitoring.svc.cluster.local:8428" }
cluster:
  store: { condition: unreachable }
telemetry:
  - provider: OTEL_COLLECTOR
steps:
  - call:
      to: agent
      get: /healthz
      eventually: true
      reply: { components: { byoo-platform-metrics-federation: { status: unhealthy } } }
      contains: ["vmsingle.monitoring.svc.cluster.local:8428"]
  - call:
      to: agent
      get: /metrics
      contains: [nvca_byoo_platform_metrics_federation_state, 'state="unreachable"} 1']
  - call:
      to: agent
      get: /logs
      contains: ['"level":"warning","component":"nvca","msg":"CheckFailed","check":"byoo-platform-metrics-federation"']
  - call: { get: "/v2/nvcf/functions/{{function}}/versions/{{version}}", reply: { function: { status: ACTIVE } } }
  - print: { lines: 10, forwarded: true }
expect:
  - platform: { all_missing: unreachable }
  # The 20 requests give 60 spans and 40 log records, beside the 10 lines.
  - delivered: { at_least: 110 }
  - metric: { name: up, where: { service.name: nvcf-worker }, sum: 0 }
  - metric: { name: nvcf_*, series: 0 }
  - printed: { saying: failed to scrape }
  - printed: { saying: nvcf-worker }
