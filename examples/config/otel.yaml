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
  splunk_hec:
    endpoint: https://hec.example.test:8088/services/collector
    token: ${env:SPLUNK_TOKEN}
    index: inference

service:
  pipelines:
    logs:
      receivers: [otlp]
      processors: [filter, redaction, batch]
      exporters: [otlp_http, splunk_hec]
