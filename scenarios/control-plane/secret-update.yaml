name: a new secret is checked against the stored types that the provider supports
covers: [api.update-secret, api.secret-shapes, api.secret-never-returned]
steps:
  - stored_earlier: { name: kratos, provider: KRATOS, types: [METRICS, TRACES] }
  - stored_earlier: { name: timestream, provider: TIMESTREAM, types: [METRICS] }
  - stored_earlier: { name: prometheus, provider: PROMETHEUS, types: [METRICS] }
  - call:
      put: "/v2/nvcf/secrets/telemetries/{{kratos}}"
      body: { secret: { name: kratos, value: { clientCert: PEM, clientKey: the-private-key } } }
      status: 204
  - call:
      put: "/v2/nvcf/secrets/telemetries/{{kratos}}"
      body: { secret: { name: kratos, value: { clientCert: PEM } } }
      status: 400
      reply: { detail: "Telemetry provider 'KRATOS' with types [TRACES]: secret is missing required fields [clientKey]" }
  - call:
      put: "/v2/nvcf/secrets/telemetries/{{kratos}}"
      body: { secret: { name: timestream, value: { clientCert: PEM, clientKey: the-private-key } } }
      status: 400
      contains: [field=secret.name]
  - call:
      put: "/v2/nvcf/secrets/telemetries/{{timestream}}"
      body: { secret: { name: timestream, value: the-next-token } }
      status: 400
      contains: ["Telemetry provider 'TIMESTREAM' is not supported"]
  # An empty certificate is none, so it needs no key.
  - call:
      put: "/v2/nvcf/secrets/telemetries/{{prometheus}}"
      body: { secret: { name: prometheus, value: { clientCert: "", caFile: the-authority } } }
      status: 204
  - call:
      get: "/v2/nvcf/telemetries/{{kratos}}"
      reply: { telemetry: { types: [METRICS, TRACES], secret: null } }
      lacks: [the-private-key]
