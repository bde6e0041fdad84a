name: a secret reaches the vendor byte for byte, whatever it looks like
covers: [security.tenant-text]
matrix:
  token:
    variable: "${env:NVCF_WORKLOAD_TYPE}"
    file: "${file:/proc/version}"
    dollars: "pa$$word$"
    punctuation: "\"it's;a #token\""
    octal: "0123"
    exponent: "1e3"
    boolean: "true"
workload:
  send: { items: 10 }
# A token on its own, in basic authentication, and in gRPC metadata.
telemetry:
  - { provider: SPLUNK, secret: $token }
  - { provider: GRAFANA_CLOUD, types: [METRICS], secret: { instanceId: "0123", apiKey: $token } }
  - { provider: SERVICENOW, secret: $token }
expect:
  - delivered: { at_least: 30 }
