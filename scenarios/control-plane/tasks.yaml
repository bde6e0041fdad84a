name: a task that uploads results needs a place and a key, and deleting it takes its pod away
covers: [api.tasks, export.only-attached, export.one-endpoint-per-signal]
steps:
  - stored_earlier: { name: all, provider: DATADOG, types: [LOGS, METRICS, TRACES] }
  - call:
      post: /v1/nvct/tasks
      body: { name: tune, containerImage: i, gpuSpecification: &gpu { gpu: H100, instanceType: small } }
      status: 400
      contains: [field=resultsLocation]
  - call:
      post: /v1/nvct/tasks
      body: { name: tune, containerImage: i, gpuSpecification: *gpu, resultsLocation: org/model }
      status: 400
      contains: [NGC_API_KEY]
  - call:
      post: /v1/nvct/tasks
      body:
        name: tune
        containerImage: i
        gpuSpecification: *gpu
        resultsLocation: org/model
        secrets: [{ name: NGC_API_KEY, value: the-ngc-api-key }]
      reply: { task: { status: QUEUED, resultHandlingStrategy: UPLOAD, secrets: null } }
      save: { id: /task/id }
  - call:
      to: agent
      get: /pods
      eventually: true
      reply: { instances: [{ instanceId: "0-sr-{{id}}", pod: { containers: [{ name: task }, { name: utils }] } }] }
  - call: { delete: "/v1/nvct/tasks/{{id}}", status: 204 }
  - call: { get: "/v1/nvct/tasks/{{id}}", status: 404 }
  - call: { to: agent, get: /pods, eventually: true, reply: { instances: [] } }
  # An endpoint that takes every signal is used only for the one that it is attached for.
  - call:
      post: /v1/nvct/tasks
      body:
        name: traced
        containerImage: i
        gpuSpecification: *gpu
        resultHandlingStrategy: NONE
        telemetries: { tracesTelemetryId: "{{all}}" }
  - call:
      to: agent
      get: /pods
      eventually: true
      reply:
        instances:
          - pod:
              containers:
                - env:
                    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: http://127.0.0.1:14358/v1/traces
                    OTEL_EXPORTER_OTLP_LOGS_ENDPOINT: null
                    OTEL_EXPORTER_OTLP_METRICS_ENDPOINT: null
                - name: utils
                - name: byoo-otel-collector
