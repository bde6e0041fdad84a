name: with both images mirrored, the sidecars start
covers: [values.images, troubleshooting.image-pull]
matrix:
  install:
    global-image:
      values:
        stack:
          global:
            image: { registry: mirror.test, repository: nvcf }
            nvcaOperator:
              byooFluentBit: { enabled: true, image: { registry: mirror.test, repository: third-party/fluent-bit } }
      collector: mirror.test/nvcf/byoo-otel-collector:0.157.0
      forwarder: mirror.test/third-party/fluent-bit:3.2
    own-paths-and-tags:
      values:
        stack:
          global:
            nvcaOperator:
              byooOtelCollector: { imageRepository: mirror.test/otel/collector, imageTag: 0.164.0 }
              byooFluentBit: { enabled: true, image: { registry: mirror.test, tag: "4.0" } }
      collector: mirror.test/otel/collector:0.164.0
      forwarder: mirror.test/fluent/fluent-bit:4.0
    standalone:
      values:
        operator:
          selfManaged: { featureGateValues: [BYOObservability, BYOOFluentBit] }
          agent:
            byooOtelCollector: { imageRepository: mirror.test/collector, imageTag: 0.164.0 }
            byooFluentBit: { imageRepository: mirror.test/fluent-bit, imageTag: "4.0" }
      collector: mirror.test/collector:0.164.0
      forwarder: mirror.test/fluent-bit:4.0
values: $install.values
registries: [mirror.test]
workload: { send: { logs: 20 } }
telemetry:
  - { provider: OTEL_COLLECTOR, types: [LOGS] }
steps:
  - call:
      to: agent
      get: /pods
      reply:
        instances:
          - pod: { containers: [{}, {}, { image: $install.collector }, { image: $install.forwarder }] }
expect:
  - delivered: { at_least: 20 }
