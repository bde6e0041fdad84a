name: a new secret is checked against the stored types that the provider supports
covers: [api.update-secret]
steps:
  - stored_earlier: { name: kratos, provider: KRATOS, types: [METRICS, TRACES] }
  - stored_earlier: { name: timestream, provider: TIMESTREAM, types: [METRICS] }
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
