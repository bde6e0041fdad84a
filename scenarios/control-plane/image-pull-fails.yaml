name: a sidecar whose image is not mirrored cannot start, and Fluent Bit does not follow global.image
covers: [values.images, troubleshooting.image-pull]
matrix:
  mirrored:
    nothing:
      error: >-
        container byoo-otel-collector: ErrImagePull: cannot pull nvcr.io/nvidia/nvcf-byoc/byoo-otel-collector:0.157.0;
        container fluentbit-logs: ErrImagePull: cannot pull docker.io/fluent/fluent-bit:3.2
    global-image:
      image: { registry: mirror.test, repository: nvcf }
      error: "container fluentbit-logs: ErrImagePull: cannot pull docker.io/fluent/fluent-bit:3.2"
values:
  stack:
    global:
      image: $mirrored.image
      nvcaOperator: { byooFluentBit: { enabled: true } }
registries: [mirror.test]
workload: { fails_to_start: true }
telemetry:
  - { provider: OTEL_COLLECTOR, types: [LOGS] }
steps:
  - call:
      get: "/v2/nvcf/deployments/functions/{{function}}/versions/{{version}}"
      reply: { deployment: { functionStatus: ERROR, healthInfo: [{ error: $mirrored.error }] } }
