name: a workload refers to one endpoint per signal, which must take that signal
covers: [attach.functions, attach.tasks, attach.rules]
matrix:
  kind:
    function:
      path: /v2/nvcf/functions
      inferenceUrl: /generate
      not-in-types: Invalid telemetry type
      echo: { function: { status: INACTIVE, telemetries: { logsTelemetryId: "{{logs}}", metricsTelemetryId: null } } }
    task:
      path: /v1/nvct/tasks
      gpu: { gpu: H100, instanceType: small }
      results: NONE
      not-in-types: "Invalid request: Telemetry '{{logs}}' - Invalid type 'TRACES'"
      echo: { task: { status: QUEUED, telemetries: { logsTelemetryId: "{{logs}}", metricsTelemetryId: null } } }
steps:
  - stored_earlier: { name: logs, provider: DATADOG, types: [LOGS] }
  - stored_earlier: { name: splunk, provider: SPLUNK, types: [LOGS, METRICS] }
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
