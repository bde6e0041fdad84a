name: a workload refers to one endpoint per signal, which must take that signal
covers: [attach.functions, attach.tasks, attach.rules, attach.shown]
matrix:
  kind:
    function:
      path: /v2/nvcf/functions
      save: { id: /function/id, version: /function/versionId }
      one: "/v2/nvcf/functions/{{id}}/versions/{{version}}"
      shown:
        function:
          telemetries: &three { logsTelemetryId: "{{splunk}}", metricsTelemetryId: "{{both}}", tracesTelemetryId: "{{both}}" }
      inferenceUrl: /generate
      not-in-types: Invalid telemetry type
      echo: { function: { status: INACTIVE, telemetries: { logsTelemetryId: "{{logs}}", metricsTelemetryId: null } } }
    task:
      path: /v1/nvct/tasks
      save: { id: /task/id }
      one: "/v1/nvct/tasks/{{id}}"
      shown: { task: { telemetries: *three } }
      gpu: { gpu: H100, instanceType: small }
      results: NONE
      not-in-types: "Invalid request: Telemetry '{{logs}}' - Invalid type 'TRACES'"
      echo: { task: { status: QUEUED, telemetries: { logsTelemetryId: "{{logs}}", metricsTelemetryId: null } } }
steps:
  - stored_earlier: { name: logs, provider: DATADOG, types: [LOGS] }
  - stored_earlier: { name: splunk, provider: SPLUNK, types: [LOGS, METRICS] }
  - stored_earlier: { name: both, provider: DATADOG, types: [METRICS, TRACES] }
  - call:
      post: $kind.path
      body:
        name: llm
        containerImage: registry.test/llm:1
        inferenceUrl: $kind.inferenceUrl
        gpuSpecification: $kind.gpu
        resultHandlingStrategy: $kind.results
        telemetries: { logsTelemetryId: "{{logs}}" }
      reply: $kind.echo
  - call:
      post: $kind.path
      body:
        name: llm
        containerImage: registry.test/llm:1
        inferenceUrl: $kind.inferenceUrl
        gpuSpecification: $kind.gpu
        resultHandlingStrategy: $kind.results
        telemetries: { tracesTelemetryId: "{{logs}}" }
      status: 400
      reply: { detail: $kind.not-in-types }
  - call:
      post: $kind.path
      body:
        name: llm
        containerImage: registry.test/llm:1
        inferenceUrl: $kind.inferenceUrl
        gpuSpecification: $kind.gpu
        resultHandlingStrategy: $kind.results
        telemetries: { metricsTelemetryId: "{{splunk}}" }
      status: 400
      reply: { detail: "Telemetry '{{splunk}}': provider 'SPLUNK' does not support METRICS. Supported types: [LOGS]" }
  - call:
      post: $kind.path
      body:
        name: llm
        containerImage: registry.test/llm:1
        inferenceUrl: $kind.inferenceUrl
        gpuSpecification: $kind.gpu
        resultHandlingStrategy: $kind.results
        telemetries: {}
      status: 400
      contains: [field=telemetries]
  - call:
      post: $kind.path
      body:
        name: llm
        containerImage: registry.test/llm:1
        inferenceUrl: $kind.inferenceUrl
        gpuSpecification: $kind.gpu
        resultHandlingStrategy: $kind.results
        telemetries: { logsTelemetryId: ["{{logs}}", "{{splunk}}"] }
      status: 400
      contains: [Validation failed, UUID]
  - call:
      post: $kind.path
      body:
        name: llm
        containerImage: registry.test/llm:1
        inferenceUrl: $kind.inferenceUrl
        gpuSpecification: $kind.gpu
        resultHandlingStrategy: $kind.results
        telemetries: *three
      save: $kind.save
  - call: { get: $kind.one, reply: $kind.shown }
