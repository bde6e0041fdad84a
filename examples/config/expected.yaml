# Where this config sends telemetry, and what it does to it on the way. Any other result fails.
# `byoo run --write-expected` writes this file. Review it as you would code, and do not edit it.
seed: 1
traffic: "653b44763742b53a"
samples: "06aac654581f56b1"
receives:
  - "logs over HTTP at :4318/v1/logs"
endpoints:
  "archive.example.test:4317":
    - "logs as OTLP/gRPC to https://archive.example.test:4317"
    - "the header api-key"
  "logs.example.test:443":
    - "logs as OTLP/HTTP to https://logs.example.test:443/v1/logs"
    - "the header authorization"
changes:
  - change: "logs: records missing"
    by: ["filter"]
    at: ["archive.example.test:4317", "logs.example.test:443"]
    items: 15
    digest: "7d39b4df93795b51"
    examples:
      - item: "samples.jsonl:2"
        sent: "DEBUG cache hit for prompt 17"
  - change: "logs: attributes.api_key changed"
    by: ["redaction"]
    at: ["archive.example.test:4317", "logs.example.test:443"]
    items: 1
    digest: "cbac9e9d1f61bb8d"
    examples:
      - item: "samples.jsonl:5"
        sent: '"sk-EXAMPLE9876543210"'
        stored: '"****"'
  - change: "logs: body changed"
    by: ["redaction"]
    at: ["archive.example.test:4317", "logs.example.test:443"]
    items: 2
    digest: "f4267230e9de3382"
    examples:
      - item: "samples.jsonl:3"
        sent: '"upstream refused the key sk-EXAMPLE0123456789"'
        stored: '"upstream refused the key ****"'
      - item: "samples.jsonl:4"
        sent: '"cannot sign in with sk-proj_EXAMPLE-0123456789"'
        stored: '"cannot sign in with ****"'
