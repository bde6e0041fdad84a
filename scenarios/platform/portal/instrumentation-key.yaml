name: a connection string in `instrumentation_key` goes whole to Azure's global endpoint, which refuses it
covers: [portal.config]
config: files/other-variable.yaml
env:
  PORTAL_CONNECTION_STRING: InstrumentationKey=0b7e4a52-31c8-4d6f-9a10-5c2e8f7d3b64;IngestionEndpoint=https://portal.in.azure.test/;LiveEndpoint=https://live.azure.test/;ApplicationId=portal
workload:
  send: { sessions: 1 }
telemetry:
  - provider: AZURE_MONITOR
    types: [METRICS]
    # The gateway answers for this host.
    endpoint: https://dc.services.visualstudio.com/
    secret: { instrumentationKey: 0b7e4a52-31c8-4d6f-9a10-5c2e8f7d3b64, applicationId: portal, liveEndpoint: "https://live.azure.test/" }
changes:
  resource:
    upsert: { service.name: ov-dgxc-portal, service.version: 1.0.0, deployment.environment: production }
expect:
  - delivered: { rejected: { min: 4 }, at_least: 0 }
