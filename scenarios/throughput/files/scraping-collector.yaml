# The processors of a rendered metrics pipeline, behind one large scrape.
receivers:
  otlp:
    protocols:
      http: { endpoint: "0.0.0.0:4318" }
  prometheus:
    discovery_reload_on_startup: true
    config:
      scrape_configs:
        - job_name: workload
          scrape_interval: 2s
          scrape_timeout: 2s
          static_configs:
            - targets: ["workload.test:9090"]
          metric_relabel_configs:
            - { source_labels: [__name__], regex: session_.*, action: keep }
processors:
  memory_limiter: { check_interval: 1s, limit_percentage: 80, spike_limit_percentage: 10 }
  metrics_transform:
    transforms:
      - include: .*
        match_type: regexp
        action: update
        operations:
          - { action: add_label, new_label: nca_id, new_value: tenant }
          - { action: add_label, new_label: instance_id, new_value: 0-sr-4018ec4e-6543-4c0f-a98e-31068f69d222 }
          - { action: add_label, new_label: origin, new_value: nvcf-byoo }
  batch: { send_batch_size: 4096, send_batch_max_size: 8192, timeout: 400ms }
exporters:
  otlp_http:
    endpoint: https://otlp.example.test:4318
    headers:
      Authorization: Bearer ${file:${env:ESS_SECRETS_PATH}/backend}
service:
  pipelines:
    metrics:
      receivers: [otlp, prometheus]
      processors: [memory_limiter, metrics_transform, batch]
      exporters: [otlp_http]
