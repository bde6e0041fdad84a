name: names are unique in an account, and maxTelemetries caps its endpoints
covers: [api.unique-names, api.max-telemetries, api.field-rules]
values:
  stack: { accounts: { limits: { maxTelemetries: 2 } } }
steps:
  - call:
      post: /v2/nvcf/telemetries
      body: &hec { endpoint: e, protocol: HTTP, provider: SPLUNK, types: [LOGS], secret: { name: hec, value: the-hec-token } }
      save: { first: /telemetry/telemetryId }
  - call:
      post: /v2/nvcf/telemetries
      body: *hec
      status: 400
      reply:
        detail: >-
          Account 'nvcf-default': Telemetry and corresponding secret with name 'hec' already exists in
          the account - Telemetries must have unique names within an account
  - call:
      post: /v2/nvcf/telemetries
      body: { endpoint: e, protocol: HTTP, provider: SPLUNK, types: [LOGS], secret: { name: HEC, value: the-hec-token } }
  # The limit is checked before the name.
  - call:
      post: /v2/nvcf/telemetries
      body: *hec
      status: 400
      reply:
        detail: "Account 'nvcf-default': Cannot create telemetry - maximum allowed telemetries (2) exceeded. Current count: 2"
  - call: { patch: /v2/nvcf/accounts/nvcf-default, body: { maxTelemetriesAllowed: 51 }, status: 400 }
  - call: { patch: /v2/nvcf/accounts/nvcf-default, body: { maxTelemetriesAllowed: 3 } }
  - call:
      post: /v2/nvcf/telemetries
      body:
        endpoint: e
        protocol: HTTP
        provider: SPLUNK
        types: [LOGS]
        secret: { name: a123456789b123456789c123456789d123456789e1234567, value: the-hec-token }
  # The account is full again. Deleting an endpoint frees both its place and its name.
  - call:
      post: /v2/nvcf/telemetries
      body: &shortest { endpoint: e, protocol: HTTP, provider: SPLUNK, types: [LOGS], secret: { name: "7", value: the-hec-token } }
      status: 400
      contains: [maximum allowed telemetries (3)]
  - call: { delete: "/v2/nvcf/telemetries/{{first}}", status: 204 }
  - call: { post: /v2/nvcf/telemetries, body: *hec, save: { again: /telemetry/telemetryId } }
  - call: { delete: "/v2/nvcf/telemetries/{{again}}", status: 204 }
  - call: { post: /v2/nvcf/telemetries, body: *shortest, reply: { telemetry: { name: "7" } } }
