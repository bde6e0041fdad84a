name: a patch with a token and a host:port turns the agent's tracing on, and keeps what it omits
covers: [nvca.tracing, tracing.endpoint-required, tracing.host-port, tracing.merge-patch]
steps:
  - lightstep: { open: { endpoint: "ingest.lightstep.test:443", token: the-access-token } }
  # Kubernetes accepts each patch. Only the operator's log says whether it took effect.
  - call:
      to: operator
      patch: /nvcfbackend
      body:
        spec: { overrides: { featureGate: { otelConfig: { exporter: lightstep, serviceName: nvcf-nvca, accessToken: the-access-token } } } }
  - call: { to: operator, get: /logs, contains: [otelConfig.endpoint is required when otelConfig.accessToken is set] }
  - call:
      to: operator
      patch: /nvcfbackend
      body: { spec: { overrides: { featureGate: { otelConfig: { endpoint: "https://ingest.lightstep.test:443" } } } } }
  - call: { to: operator, get: /logs, contains: [otelConfig.endpoint must be host:port] }
  - call:
      to: operator
      patch: /nvcfbackend
      body: { spec: { overrides: { featureGate: { otelConfig: { endpoint: "ingest.lightstep.test:443" } } } } }
  - call:
      post: /v1/nvct/tasks
      body: { name: t, containerImage: i, gpuSpecification: { gpu: H100, instanceType: small }, resultHandlingStrategy: NONE }
  - lightstep: { receives: { span: WorkloadLaunched, service: nvcf-nvca } }
  # A patch that would fail on a new cluster works here, since the old endpoint stays.
  - call:
      to: operator
      patch: /nvcfbackend
      body: { spec: { overrides: { featureGate: { otelConfig: { serviceName: renamed, accessToken: the-access-token } } } } }
      reply: { spec: { overrides: { featureGate: { otelConfig: { endpoint: "ingest.lightstep.test:443" } } } } }
  - call:
      post: /v2/nvcf/functions
      body: { name: llm, inferenceUrl: /, containerImage: i }
      save: { function: /function/id, version: /function/versionId }
  - call:
      post: "/v2/nvcf/deployments/functions/{{function}}/versions/{{version}}"
      body: { deploymentSpecifications: [{ gpu: H100, instanceType: small, minInstances: 1, maxInstances: 1 }] }
  - lightstep: { receives: { span: WorkloadLaunched, service: renamed } }
