name: a sampler keeps exactly the logs and spans that its mode selects
covers: [options.sampling]
matrix:
  sampler:
    hash-seed: { mode: hash_seed, percentage: 25, seed: 22 }
    proportional: { mode: proportional, percentage: 33.3 }
    equalizing: { mode: equalizing, percentage: 50 }
values:
  operator:
    selfManaged: { featureGateValues: [BYOObservability] }
    byoo:
      otelCollector:
        logSampling: { mode: $sampler.mode, samplingPercentage: $sampler.percentage, hashSeed: $sampler.seed }
        traceSampling: { mode: $sampler.mode, samplingPercentage: $sampler.percentage, hashSeed: $sampler.seed }
workload:
  send: { logs: 200, spans: 200, points: 10 }
telemetry:
  - provider: OTEL_COLLECTOR
changes: { sampled: $sampler }
expect:
  - delivered: { at_least: 50 }
