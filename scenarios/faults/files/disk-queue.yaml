# There is no batch processor, as it would hold acknowledged items in memory.
receivers:
  otlp:
    protocols:
      http: { endpoint: "0.0.0.0:4318" }
exporters:
  otlp_http:
    endpoint: https://otlp.example.test
    headers: { Authorization: "Bearer ${file:${env:ESS_SECRETS_PATH}/backend}" }
    sending_queue: { storage: file_storage }
extensions:
  file_storage: { directory: /var/lib/otelcol/queue }
service:
  extensions: [file_storage]
  pipelines:
    logs: { receivers: [otlp], exporters: [otlp_http] }
