name: values that could not work are refused before anything is installed
covers: [gates.fluent-bit, nvca.tracing]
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
