# yaml-language-server: $schema=scenario.schema.json
name: logs ride out a short outage

# One case for each value.
matrix:
  provider: [GRAFANA_CLOUD, SPLUNK]

workload:
  send: { logs: 2000 }

# Each entry is registered with the API, and has a strict mock of the vendor behind it.
telemetry:
  - provider: $provider
    types: [LOGS]

steps:
  - fault: { status: 503, for: 1s }

expect:
  - delivered: { lost: 0, duplicated: 0 }
  - attribute: { key: origin, equals: nvcf-byoo }
