name: one account never sees or uses another's endpoint
covers: [api.accounts]
steps:
  - call:
      post: /v2/nvcf/telemetries
      body: &hec { endpoint: e, protocol: HTTP, provider: SPLUNK, types: [LOGS], secret: { name: hec, value: the-hec-token } }
      save: { id: /telemetry/telemetryId }
  - call: { post: /v2/nvcf/accounts, body: { ncaId: neighbour } }
  - call:
      post: /v1/keys
      body:
        nca_id: neighbour
        authorizations:
          policies: [{ scopes: [manage_telemetries, update_secrets, register_function, launch_task] }]
      save: { key: /value }
  - call: { get: /v2/nvcf/telemetries, token: "{{key}}", reply: { telemetries: [] } }
  - call: { get: "/v2/nvcf/telemetries/{{id}}", token: "{{key}}", status: 404 }
  - call: { delete: "/v2/nvcf/telemetries/{{id}}", token: "{{key}}", status: 404 }
  - call:
      put: "/v2/nvcf/secrets/telemetries/{{id}}"
      token: "{{key}}"
      body: { secret: { name: hec, value: the-neighbours-token } }
      status: 404
  - call: { get: /v2/nvcf/accounts/nvcf-default/telemetries, token: "{{key}}", status: 403 }
  - call:
      post: /v2/nvcf/functions
      token: "{{key}}"
      body: { name: f, inferenceUrl: /, containerImage: i, telemetries: { logsTelemetryId: "{{id}}" } }
      status: 404
      reply: { detail: "Account 'neighbour' Telemetry '{{id}}': Not found" }
  - call:
      post: /v1/nvct/tasks
      token: "{{key}}"
      body:
        name: t
        containerImage: i
        gpuSpecification: { gpu: H100, instanceType: small }
        resultHandlingStrategy: NONE
        telemetries: { logsTelemetryId: "{{id}}" }
      status: 400
      reply: { detail: "Invalid request: Telemetry '{{id}}' not found in account 'neighbour'" }
  # A name is only taken in its own account.
  - call: { post: /v2/nvcf/telemetries, token: "{{key}}", body: *hec, save: { own: /telemetry/telemetryId } }
  - call: { get: /v2/nvcf/accounts/neighbour/telemetries, reply: { telemetries: [{ telemetryId: "{{own}}" }] } }
  - call: { get: /v2/nvcf/telemetries, reply: { telemetries: [{ telemetryId: "{{id}}" }] } }
  - call: { get: /v2/nvcf/accounts/nobody/telemetries, status: 404 }
