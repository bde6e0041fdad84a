name: the Portal's session metrics arrive, and answer its three queries when those read `session.app`
covers: [portal.metrics, portal.attributes, portal.config, portal.queries, portal.resource, portal.backends, portal.debug-log, security.secret-files]
matrix:
  to:
    # It works only because the exporter reads this very variable for itself.
    azure-as-printed:
      provider: AZURE_MONITOR
      config: files/as-printed.yaml
      also: { printed: { saying: sessions.active.count } }
      endpoint: https://portal.in.azure.test/
      secret: { instrumentationKey: 0b7e4a52-31c8-4d6f-9a10-5c2e8f7d3b64, applicationId: portal, liveEndpoint: "https://live.azure.test/" }
      env:
        APPLICATIONINSIGHTS_CONNECTION_STRING: InstrumentationKey=0b7e4a52-31c8-4d6f-9a10-5c2e8f7d3b64;IngestionEndpoint=https://portal.in.azure.test/;LiveEndpoint=https://live.azure.test/;ApplicationId=portal
    azure-connection-string:
      provider: AZURE_MONITOR
      config: files/connection-string.yaml
      endpoint: https://portal.in.azure.test/
      secret: { instrumentationKey: 0b7e4a52-31c8-4d6f-9a10-5c2e8f7d3b64, applicationId: portal, liveEndpoint: "https://live.azure.test/" }
      env:
        PORTAL_CONNECTION_STRING: InstrumentationKey=0b7e4a52-31c8-4d6f-9a10-5c2e8f7d3b64;IngestionEndpoint=https://portal.in.azure.test/;LiveEndpoint=https://live.azure.test/;ApplicationId=portal
    datadog:
      provider: DATADOG
      config: files/datadog.yaml
      endpoint: datadog.test
    grafana:
      provider: GRAFANA_CLOUD
      config: files/grafana.yaml
      also: { metric: { name: sessions.duration, type: histogram } }
      endpoint: https://otlp.grafana.test/otlp
config: $to.config
env: $to.env
workload:
  protocol: GRPC
  # Session n takes the next application in turn and lasts n minutes. Every fourth is still open.
  send: { sessions: 8 }
telemetry:
  - { provider: $to.provider, types: [METRICS], name: portal, endpoint: $to.endpoint, secret: $to.secret }
changes:
  resource:
    upsert: { service.name: ov-dgxc-portal, service.version: 1.0.0, deployment.environment: production }
expect:
  - delivered: { at_least: 28 }
  - attribute: { key: session.id }
  - attribute: { key: session.username }
  - attribute: { key: session.user }
  - attribute: { key: session.app }
  - attribute: { key: nvcf.function_id }
  - attribute: { key: nvcf.function_version_id }
  - attribute: { key: session.duration.seconds }
  - metric: { name: sessions.end.count, sum: 6 }
  - $to.also
  # The page's queries read these three, which no record has.
  - attribute: { key: session_app, absent: true }
  - attribute: { key: session_user, absent: true }
  - attribute: { key: nvcf_function_id, absent: true }
  # Each query as printed, then with customDimensions["session.app"]. First, active sessions.
  - metric: { name: sessions.active.count, by: session_app, sum: { "": 2 } }
  - metric:
      name: sessions.active.count
      by: session.app
      sum: { usd-composer: 1, usd-explorer: 1, usd-viewer: 0 }
  # Their duration.
  - metric: { name: sessions.duration, by: session_app, sum: { "": 1440 } }
  - metric:
      name: sessions.duration
      by: session.app
      sum: { usd-composer: 480, usd-explorer: 420, usd-viewer: 540 }
  # How many were started.
  - metric: { name: sessions.start.count, by: session_app, series: { "": 8 } }
  - metric:
      name: sessions.start.count
      by: session.app
      series: { usd-composer: 3, usd-explorer: 3, usd-viewer: 2 }
