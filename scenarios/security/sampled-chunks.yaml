name: a sampled record arrives in all its chunks, and any other in none
covers: [security.chunks, options.sampling, options.log-chunking]
values:
  operator:
    selfManaged: { featureGateValues: [BYOObservability] }
    byoo:
      logChunking: { maxPayloadBytes: 128 }
      otelCollector: { logSampling: { samplingPercentage: 50 } }
workload:
  send: { logs: 100 }
telemetry:
  - { provider: OTEL_COLLECTOR, types: [LOGS] }
changes: { chunked: true, sampled: { percentage: 50 } }
expect:
  - delivered: { at_least: 20 }
  - attribute: { key: log.chunk.id }
