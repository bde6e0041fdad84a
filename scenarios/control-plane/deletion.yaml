name: an endpoint cannot be deleted while a function refers to it, but a task does not keep it
covers: [api.delete-in-use]
steps:
  - stored_earlier: { name: hec, provider: SPLUNK, types: [LOGS] }
  - stored_earlier: { name: metrics, provider: DATADOG, types: [METRICS] }
  - stored_earlier: { name: traces, provider: DATADOG, types: [TRACES] }
  - call:
      post: /v1/nvct/tasks
      body:
        name: training
        containerImage: registry.test/train:1
        gpuSpecification: { gpu: H100, instanceType: small }
        resultsLocation: org/team/model
        secrets: [{ name: NGC_API_KEY, value: the-ngc-api-key }]
        telemetries: { logsTelemetryId: "{{hec}}" }
  - call:
      post: /v2/nvcf/functions
      body: &function
        name: llm
        inferenceUrl: /
        containerImage: i
        telemetries: { logsTelemetryId: "{{hec}}", metricsTelemetryId: "{{metrics}}", tracesTelemetryId: "{{traces}}" }
      save: { function: /function/id, first: /function/versionId }
  - call: { post: "/v2/nvcf/functions/{{function}}/versions", body: *function, save: { second: /function/versionId } }
  - call: { delete: "/v2/nvcf/telemetries/{{hec}}", status: 400, contains: ["{{first}}", "{{second}}"] }
  - call: { delete: "/v2/nvcf/telemetries/{{metrics}}", status: 400, contains: [in use] }
  - call: { delete: "/v2/nvcf/telemetries/{{traces}}", status: 400, contains: [in use] }
  - call: { delete: "/v2/nvcf/functions/{{function}}/versions/{{first}}", status: 204 }
  - call:
      delete: "/v2/nvcf/telemetries/{{hec}}"
      status: 400
      reply:
        detail: >-
          [Telemetry '{{hec}}': Cannot be deleted as it is in use by Function id '{{function}}', version
          '{{second}}' - Delete the function first to be able to delete the telemetry.]
  - call: { delete: "/v2/nvcf/functions/{{function}}/versions/{{second}}", status: 204 }
  - call: { delete: "/v2/nvcf/telemetries/{{hec}}", status: 204 }
