name: a function is deployed once at a time, and undeploying takes its pod away
covers: [api.deployments, export.only-attached]
values:
  stack: { global: { nvcaOperator: { byooFluentBit: { enabled: true } } } }
steps:
  # Both gates are on and the account has an endpoint, but the function does not refer to it.
  - stored_earlier: { name: unattached, provider: DATADOG, types: [LOGS, METRICS, TRACES] }
  - call: { post: /v2/nvcf/functions, body: { name: llm, inferenceUrl: /, helmChart: c }, status: 400, contains: [helmChartServiceName] }
  - call:
      post: /v2/nvcf/functions
      body: { name: llm, inferenceUrl: /, helmChart: c, helmChartServiceName: entry }
      reply: { function: { status: INACTIVE, telemetries: null } }
      save: { id: /function/id, version: /function/versionId }
  - call: { get: &deployment "/v2/nvcf/deployments/functions/{{id}}/versions/{{version}}", status: 404 }
  - call:
      post: *deployment
      body: { deploymentSpecifications: [{ gpu: H100, instanceType: small, minInstances: 2, maxInstances: 1 }] }
      status: 400
      contains: [field=minInstances]
  - call:
      post: *deployment
      body: &one-gpu { deploymentSpecifications: [{ gpu: H100, instanceType: small, minInstances: 0, maxInstances: 1 }] }
      reply: { deployment: { functionName: llm, functionStatus: DEPLOYING } }
  - call: { post: *deployment, body: *one-gpu, status: 400, contains: [Already deployed] }
  - call:
      to: agent
      get: /pods
      eventually: true
      reply: { instances: [{ utilsPod: { name: utils, containers: [{ name: utils }] }, service: null }] }
      lacks: [OTEL_EXPORTER_OTLP]
  - call: { delete: *deployment, reply: { function: { status: INACTIVE } } }
  - call: { to: agent, get: /pods, eventually: true, reply: { instances: [] } }
  - call: { post: *deployment, body: *one-gpu }
