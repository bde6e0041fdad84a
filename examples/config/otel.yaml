# Logs go to two backends. Debug records are dropped, and API keys are masked in the rest.
receivers:
  otlp:
    protocols:
      http:
        endpoint: 0.0.0.0:4318

processors:
  filter:
    logs:
      log_record:
        - severity_number > 0 and severity_number < SEVERITY_NUMBER_INFO
  redaction:
    allow_all_keys: true
    blocked_values:
      - sk-[A-Za-z0-9_-]{16,}
  batch:

exporters:
  otlp_http:
    endpoint: https://logs.example.test
    headers:
      Authorization: Bearer ${env:LOGS_TOKEN}
  otlp_grpc:
    endpoint: archive.example.test:4317
    headers:
      api-key: ${env:ARCHIVE_KEY}

service:
  pipelines:
    logs:
      receivers: [otlp]
      processors: [filter, redaction, batch]
      exporters: [otlp_http, otlp_grpc]
