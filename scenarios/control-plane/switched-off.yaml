name: each API has its own off switch, and deleting still works
covers: [api.off-switches]
matrix:
  switch:
    functions:
      values: { api: { remoteConfig: { configData: { nvcf: { telemetry: { enabled: false } } } } } }
      nvcf: &refused { status: 400, detail: telemetry is not supported on this deployment }
    functions-by-variable:
      values: { api: { env: { NVCF_TELEMETRY_ENABLED: "false" } } }
      nvcf: *refused
    tasks:
      values: { nvctApi: { remoteConfig: { configData: { nvct: { telemetry: { enabled: false } } } } } }
      nvct: *refused
    both:
      values:
        api: { remoteConfig: { configData: { nvcf: &disabled { telemetry: { enabled: false } } } } }
        nvctApi: { remoteConfig: { configData: { nvct: *disabled } } }
      nvcf: *refused
      nvct: *refused
    each-in-the-others-config:
      values:
        api: { remoteConfig: { configData: { nvct: *disabled } } }
        nvctApi: { remoteConfig: { configData: { nvcf: *disabled } } }
values: { stack: $switch.values }
steps:
  - stored_earlier: { name: attached, provider: SPLUNK, types: [LOGS] }
  - stored_earlier: { name: unused, provider: SPLUNK, types: [LOGS] }
  - call:
      post: /v2/nvcf/telemetries
      body: { endpoint: e, protocol: HTTP, provider: SPLUNK, types: [LOGS], secret: { name: hec, value: the-hec-token } }
      status: $switch.nvcf.status
      reply: { detail: $switch.nvcf.detail }
  - call:
      post: /v2/nvcf/functions
      body: { name: llm, inferenceUrl: /, containerImage: i, telemetries: { logsTelemetryId: "{{attached}}" } }
      status: $switch.nvcf.status
      reply: { detail: $switch.nvcf.detail }
  - call:
      post: /v1/nvct/tasks
      body:
        name: training
        containerImage: i
        gpuSpecification: { gpu: H100, instanceType: small }
        resultHandlingStrategy: NONE
        telemetries: { logsTelemetryId: "{{attached}}" }
      status: $switch.nvct.status
      reply: { detail: $switch.nvct.detail }
  - call: { post: /v2/nvcf/functions, body: { name: plain, inferenceUrl: /, containerImage: i } }
  - call:
      post: /v1/nvct/tasks
      body: { name: plain, containerImage: i, gpuSpecification: { gpu: H100, instanceType: small }, resultHandlingStrategy: NONE }
  - call: { delete: "/v2/nvcf/telemetries/{{unused}}", status: 204 }
