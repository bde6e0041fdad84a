name: a recording's exemplars arrive with the points that they belong to
workload:
  send: { file: files/exemplars.jsonl }
telemetry:
  - provider: PROMETHEUS
expect:
  - delivered: { at_least: 3 }
