name: Helm's otel values send the agent's spans to Lightstep, a rejection's included
covers: [nvca.tracing, tracing.helm]
values:
  operator:
    otel:
      enabled: true
      endpoint: ingest.eu.lightstep.test:443
      lightstep: { serviceName: nvca-eu, accessToken: the-access-token }
steps:
  - lightstep: { open: { endpoint: "ingest.eu.lightstep.test:443", token: the-access-token } }
  - stored_earlier: { name: hec, provider: SPLUNK, types: [LOGS] }
  - call:
      post: /v1/nvct/tasks
      body:
        name: training
        containerImage: i
        gpuSpecification: { gpu: H100, instanceType: small }
        resultHandlingStrategy: NONE
        telemetries: { logsTelemetryId: "{{hec}}" }
  - lightstep: { receives: { span: WorkloadRejected, service: nvca-eu } }
  - call: { to: operator, get: /nvcfbackend, contains: [nvca-eu], lacks: [the-access-token] }
