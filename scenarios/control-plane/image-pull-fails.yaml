name: a sidecar whose image is not mirrored cannot start, and Fluent Bit does not follow global.image
covers: [values.images, troubleshooting.image-pull]
matrix:
  mirrored:
    nothing:
      values: { stack: { global: { nvcaOperator: &forwarder { byooFluentBit: { enabled: true } } } } }
      error: >-
        container byoo-otel-collector: ErrImagePull: cannot pull nvcr.io/nvidia/nvcf-byoc/byoo-otel-collector:0.157.0;
        container fluentbit-logs: ErrImagePull: cannot pull docker.io/fluent/fluent-bit:3.2
    global-image:
      values: { stack: { global: { image: { registry: mirror.test, repository: nvcf }, nvcaOperator: *forwarder } } }
      error: &upstream "container fluentbit-logs: ErrImagePull: cannot pull docker.io/fluent/fluent-bit:3.2"
    standalone-collector:
      values:
        operator:
          selfManaged: { featureGateValues: [BYOObservability, BYOOFluentBit] }
          agent: { byooOtelCollector: { imageRepository: mirror.test/collector } }
      error: *upstream
values: $mirrored.values
registries: [mirror.test]
workload: { fails_to_start: true }
telemetry:
  - { provider: OTEL_COLLECTOR, types: [LOGS] }
steps:
  - call:
      get: "/v2/nvcf/deployments/functions/{{function}}/versions/{{version}}"
      reply: { deployment: { functionStatus: ERROR, healthInfo: [{ error: $mirrored.error }] } }
