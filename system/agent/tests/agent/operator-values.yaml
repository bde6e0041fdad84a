replicaCount: 1
selfManaged:
  featureGateValues: [BYOObservability, +BYOOFluentBit]
agent:
  byooOtelCollector: { imageRepository: mirror.test/otel, imageTag: 0.164.0 }
  byooFluentBit: { imageRepository: mirror.test/logs }
byoo:
  resources:
    requests: { cpu: 0.25, memory: 300Mi }
    limits: { cpu: 2 }
  logChunking: { maxPayloadBytes: 1000, dryRun: true }
  otelCollector:
    platformMetricsFederation: { enabled: true }
agentConfig:
  mergeConfig: |
    agent:
      logLevel: debug
      BYOOResources: { requests: { memory: 400Mi } }
      byooLogChunking: { maxPayloadBytes: 2000 }
      byooDebugMode: { enabled: true }
      byooMetricSubset: { enabled: true }
      byooWorkloadMetrics: { dropLabels: [user, session] }
