name: managing endpoints and updating their secrets need a scope each
covers: [api.scopes, api.keys, api.update-secret]
steps:
  - call:
      post: /v1/keys
      body: { authorizations: { policies: [{ scopes: [list_functions, manage_telemetries] }] } }
      save: { manager: /value }
  - call:
      post: /v1/keys
      body: { authorizations: { policies: [{ scopes: [update_secrets] }] } }
      save: { rotator: /value }
  - call:
      post: /v1/keys
      body: { expires_at: "2020-01-01T00:00:00Z", authorizations: { policies: [{ scopes: [manage_telemetries] }] } }
      save: { expired: /value }
  - call: { get: /v2/nvcf/telemetries, token: "", status: 401 }
  - call: { get: /v2/nvcf/telemetries, token: nvapi-guessed, status: 401 }
  - call: { get: /v2/nvcf/telemetries, token: "{{expired}}", status: 401 }
  - call: { get: /v2/nvcf/telemetries, token: "{{rotator}}", status: 403, contains: [manage_telemetries] }
  - call:
      post: /v2/nvcf/telemetries
      token: "{{manager}}"
      body: &hec { endpoint: e, protocol: HTTP, provider: SPLUNK, types: [LOGS], secret: { name: hec, value: the-hec-token } }
      save: { id: /telemetry/telemetryId }
  - call: { post: /v2/nvcf/telemetries, token: "{{rotator}}", body: *hec, status: 403 }
  - call: { get: &one "/v2/nvcf/telemetries/{{id}}", token: "{{rotator}}", status: 403 }
  - call: { delete: *one, token: "{{rotator}}", status: 403 }
  - call: { get: *one, token: "{{manager}}", status: 200 }
  - call:
      put: "/v2/nvcf/secrets/telemetries/{{id}}"
      token: "{{manager}}"
      body: &update { secret: { name: hec, value: the-next-token } }
      status: 403
      contains: [update_secrets]
  - call: { put: "/v2/nvcf/secrets/telemetries/{{id}}", token: "{{rotator}}", body: *update, status: 204 }
  - call: { delete: *one, token: "{{manager}}", status: 204 }
  # A key cannot make itself a stronger one.
  - call:
      post: /v1/keys
      token: "{{manager}}"
      body: { authorizations: { policies: [{ scopes: [update_secrets] }] } }
      status: 403
