name: splunk rides out an outage
workload:
  kind: function        # or task
  shape: container      # or helm
  backend: k8s          # or vm
  send: { logs: 2000 }  # also spans, points
telemetry:
  - provider: SPLUNK
    types: [LOGS]
steps:
  - fault: { provider: SPLUNK, status: 503, for: 1s }
expect:
  - delivered: { lost: 0, duplicated: 0 }
  - attribute: { key: origin, equals: nvcf-byoo }
