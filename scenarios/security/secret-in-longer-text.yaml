name: a secret stays text inside a header or a connection string
covers: [security.tenant-text]
workload:
  send: { items: 10 }
telemetry:
  - { provider: OTEL_COLLECTOR, types: [METRICS], secret: "$${env:OTEL_POD_IP}$" }
  - provider: AZURE_MONITOR
    types: [LOGS]
    secret:
      instrumentationKey: 5f0c6a1e-7d42-4b8a-9c3e-2a1b0c9d8e7f
      applicationId: "${file:/no/such/file}"
      liveEndpoint: https://live.azure.test/$$
expect:
  - delivered: { at_least: 20 }
