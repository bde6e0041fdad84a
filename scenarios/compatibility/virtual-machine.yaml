name: scraped metrics keep their types and buckets too
covers: [compatibility.preserve, compatibility.no-total, compatibility.pod-sandbox, renderer.matrix]
case: vm/$provider
matrix:
  # One provider for each format.
  provider: [AZURE_MONITOR, DATADOG, OTEL_COLLECTOR, PROMETHEUS]
workload:
  backend: vm
  shape: helm
  protocol: GRPC
  send: { requests: 20 }
cluster: {}
telemetry:
  - provider: $provider
expect:
  - preserved: {}
