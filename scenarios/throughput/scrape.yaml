name: the cost of scraping 100,000 series
config: files/scraping-collector.yaml
workload:
  send: { points: 0 }
  exposes: { series: 100000, pages: 8 }
telemetry:
  - provider: OTEL_COLLECTOR
    types: [METRICS]
    name: backend
    endpoint: https://otlp.example.test:4318
changes:
  attributes:
    insert: { nca_id: tenant, instance_id: 0-sr-4018ec4e-6543-4c0f-a98e-31068f69d222, origin: nvcf-byoo }
expect:
  - delivered: { lost: 0, duplicated: 0 }
  - performance: {}
