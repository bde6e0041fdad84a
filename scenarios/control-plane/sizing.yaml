name: byoo values size the sidecars, and mergeConfig wins over them
covers: [values.sizing, values.merge-config, ports.otlp, ports.health, ports.metrics, security.secret-folder]
matrix:
  install:
    # The stack's Enforce gates raise requests to limits.
    stack:
      values:
        stack:
          global:
            nvcaOperator:
              byooFluentBit: { enabled: true }
              byoo: &byoo
                resources: { requests: { cpu: 100m, memory: 256Mi }, limits: { cpu: 500m, memory: 512Mi } }
                fluentbit: { resources: { requests: { cpu: 50m }, limits: { memory: 192Mi } } }
                logChunking: { maxPayloadBytes: 0 }
                otelCollector: { batch: { timeout: 50ms } }
                additionalResourceOverhead: { cpu: 1500m }
              agentConfig: &merge
                mergeConfig: "agent: { BYOOResources: { limits: { memory: 1Gi } }, byooWorkloadMetrics: { dropLabels: [a, b] } }"
      requests: { cpu: 500m, memory: 1Gi }
      forwarder-requests: { cpu: 200m, memory: 192Mi }
    standalone:
      values:
        operator:
          selfManaged: { featureGateValues: [BYOObservability, BYOOFluentBit] }
          byoo: *byoo
          agentConfig: *merge
      requests: { cpu: 100m, memory: 256Mi }
      forwarder-requests: { cpu: 50m, memory: 128Mi }
values: $install.values
workload: { send: { logs: 20 } }
telemetry:
  - { provider: OTEL_COLLECTOR, types: [LOGS] }
steps:
  - call:
      to: agent
      get: /pods
      reply:
        instances:
          - instanceId: "{{instance}}"
            pod:
              containers:
                - name: inference
                - name: utils
                - name: byoo-otel-collector
                  resources: { requests: $install.requests, limits: { cpu: 500m, memory: 1Gi } }
                  ports: { otlp-grpc: 14357, otlp-http: 14358, health: 13133, metrics: 18888 }
                  readinessProbe: { port: 13133 }
                  env: { BYOO_WORKLOAD_METRICS_DROP_LABELS: "a,b", BYOO_LOG_CHUNK_MAX_PAYLOAD_BYTES: null }
                - name: fluentbit-logs
                  resources: { requests: $install.forwarder-requests, limits: { cpu: 200m, memory: 192Mi } }
      contains: ['"--byoo-secrets-folder","/etc/byoo-otel-collector/secrets"', '"path":"/etc/byoo-otel-collector/secrets"']
  # Of the node's 64 cores.
  - call: { to: agent, get: /metrics, contains: ["} 62.5\n"] }
expect:
  - delivered: { at_least: 20 }
