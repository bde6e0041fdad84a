# yaml-language-server: $schema=scenario.schema.json
name: the config delivers every kind of item through a short outage

# A mock stands at each endpoint that the config sends to.
config: CONFIG

# What the config is approved to do to telemetry. `--write-expected` writes it.
expected: expected.yaml

workload:
  send:
    items: 156
    kinds: [every]
    # Your own samples, as OTLP/JSON, reach the processors that generated items do not.
    # file: samples.jsonl

steps:
  - fault: { status: 503, for: 1s }

expect:
  - delivered: { lost: 0, duplicated: 0 }
  # - never: { matches: 'sk-[A-Za-z0-9]{16}' }
