name: values that could not work are refused before anything is installed
covers: [gates.fluent-bit, federation.host-port, tracing.endpoint-required, tracing.host-port]
steps:
  - install_fails:
      values:
        stack: { observability: { profile: control }, global: { nvcaOperator: { byooFluentBit: { enabled: true } } } }
      error: BYOOFluentBit needs BYOObservability
  - install_fails:
      values:
        stack:
          global:
            nvcaOperator: { byooFluentBit: { enabled: true }, selfManaged: { featureGateValues: [-BYOObservability] } }
      error: BYOOFluentBit needs BYOObservability
  - install_fails:
      values: { operator: { otel: { enabled: true, lightstep: { accessToken: a-token } } } }
      error: otelConfig.endpoint is required when otelConfig.accessToken is set
  - install_fails:
      values: { operator: { otel: { enabled: true, endpoint: "https://lightstep.test:443", lightstep: { accessToken: a-token } } } }
      error: otelConfig.endpoint must be host:port
  - install_fails:
      values: { operator: { byoo: { otelCollector: { platformMetricsFederation: { target: "http://store.test:8428" } } } } }
      error: host:port
  - install_fails:
      values: { operator: { byoo: { otelCollector: { platformMetricsFederation: { target: store.test } } } } }
      error: host:port
