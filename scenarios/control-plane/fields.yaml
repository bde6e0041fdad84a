name: a request that breaks a field rule is refused, and nothing is stored
covers: [api.field-rules]
matrix:
  mistake:
    no-endpoint:
      body: { protocol: HTTP, provider: SPLUNK, types: [LOGS], secret: { name: hec, value: the-hec-token } }
      says: "missing field `endpoint`"
    blank-endpoint:
      body: { endpoint: " ", protocol: HTTP, provider: SPLUNK, types: [LOGS], secret: { name: hec, value: the-hec-token } }
      says: "field=endpoint, rejected= , message=must not be blank"
    unknown-protocol:
      body: { endpoint: e, protocol: UDP, provider: SPLUNK, types: [LOGS], secret: { name: hec, value: the-hec-token } }
      says: "field=protocol"
    no-secret:
      body: { endpoint: e, protocol: HTTP, provider: SPLUNK, types: [LOGS] }
      says: "missing field `secret`"
    no-types:
      body: { endpoint: e, protocol: HTTP, provider: SPLUNK, types: [], secret: { name: hec, value: the-hec-token } }
      says: "field=types, rejected=[], message=must not be empty"
    unknown-type:
      body: { endpoint: e, protocol: HTTP, provider: SPLUNK, types: [PROFILES], secret: { name: hec, value: the-hec-token } }
      says: "field=types[0]"
    empty-name:
      body: { endpoint: e, protocol: HTTP, provider: SPLUNK, types: [LOGS], secret: { name: "", value: the-hec-token } }
      says: "field=secret.name"
    name-starts-with-a-dot:
      body: { endpoint: e, protocol: HTTP, provider: SPLUNK, types: [LOGS], secret: { name: .hec, value: the-hec-token } }
      says: "field=secret.name, rejected=.hec, message=must match"
    name-with-a-slash:
      body: { endpoint: e, protocol: HTTP, provider: SPLUNK, types: [LOGS], secret: { name: a/b, value: the-hec-token } }
      says: "field=secret.name, rejected=a/b, message=must match"
    name-of-49:
      body:
        endpoint: e
        protocol: HTTP
        provider: SPLUNK
        types: [LOGS]
        secret: { name: a123456789b123456789c123456789d123456789e12345678, value: the-hec-token }
      says: "message=size must be between 1 and 48"
    blank-secret:
      body: { endpoint: e, protocol: HTTP, provider: SPLUNK, types: [LOGS], secret: { name: hec, value: " " } }
      says: "field=secret.value, rejected=[redacted], message=size must be between 1 and 32768"
steps:
  - call:
      post: /v2/nvcf/telemetries
      body: $mistake.body
      status: 400
      reply: { type: null, title: Bad Request }
      contains: ["Validation failed: [object=", $mistake.says]
  - call: { get: /v2/nvcf/telemetries, reply: { telemetries: [] } }
