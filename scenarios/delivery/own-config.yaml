name: a config of the user's own carries their recorded telemetry
covers: [security.secret-files]
config: files/own-collector.yaml
workload:
  send: { file: files/recording.jsonl }
telemetry:
  - provider: OTEL_COLLECTOR
    types: [LOGS, METRICS]
    name: backend
    endpoint: https://otlp.example.test:4318
changes:
  attributes:
    upsert: { team: inference }
    delete: [prompt]
expect:
  - delivered: { at_least: 4 }
  - attribute: { key: team, equals: inference }
  - attribute: { key: prompt, absent: true }
