receivers:
  otlp:
    protocols:
      http:
        endpoint: 0.0.0.0:4318
processors:
  attributes:
    actions:
      - { action: upsert, key: team, value: inference }
      - { action: delete, key: prompt }
exporters:
  otlp_http:
    endpoint: https://otlp.example.test:4318
    headers:
      Authorization: Bearer ${file:${env:ESS_SECRETS_PATH}/backend}
service:
  pipelines:
    logs: { receivers: [otlp], processors: [attributes], exporters: [otlp_http] }
    metrics: { receivers: [otlp], processors: [attributes], exporters: [otlp_http] }
