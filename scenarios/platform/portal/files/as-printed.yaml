# The settings on the Portal's metrics page.
receivers:
  otlp:
    protocols:
      grpc: { endpoint: "0.0.0.0:4317" }
      http: { endpoint: "0.0.0.0:4318" }
processors:
  resource:
    attributes:
      - { key: service.name, value: ov-dgxc-portal, action: upsert }
      - { key: service.version, value: 1.0.0, action: upsert }
      - { key: deployment.environment, value: production, action: upsert }
  batch: { timeout: 1s, send_batch_size: 1024, send_batch_max_size: 2048 }
  memory_limiter: { limit_mib: 256, check_interval: 1s }
exporters:
  debug: { verbosity: detailed }
  azuremonitor:
    instrumentation_key: "${APPLICATIONINSIGHTS_CONNECTION_STRING}"
service:
  pipelines:
    metrics:
      receivers: [otlp]
      processors: [memory_limiter, resource, batch]
      exporters: [debug, azuremonitor]
