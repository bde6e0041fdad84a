name: an endpoint is registered, listed, read and deleted, and its secret never comes back
covers: [api.telemetries, api.secret-never-returned]
matrix:
  route:
    tenant: { all: /v2/nvcf/telemetries, one: "/v2/nvcf/telemetries/{{id}}" }
    admin:
      all: /v2/nvcf/accounts/nvcf-default/telemetries
      one: "/v2/nvcf/accounts/nvcf-default/telemetries/{{id}}"
steps:
  - call:
      post: $route.all
      body:
        endpoint: https://otel.tenant.test:4318
        protocol: grpc
        provider: otel_collector
        types: [traces, LOGS, logs]
        secret: { name: team.otel_1, value: the-bearer-token }
        aKeyFromTheFuture: is ignored
      status: 200
      reply:
        telemetry:
          name: team.otel_1
          endpoint: https://otel.tenant.test:4318
          protocol: GRPC
          provider: OTEL_COLLECTOR
          types: [LOGS, TRACES]
          secret: null
      save: { id: /telemetry/telemetryId, created: /telemetry/createdAt }
  - call: { get: $route.all, reply: { telemetries: [{ telemetryId: "{{id}}", secret: null }] } }
  - call: { get: $route.one, reply: { telemetry: { name: team.otel_1, createdAt: "{{created}}" } } }
  - call: { delete: $route.one, status: 204 }
  - call: { get: $route.all, reply: { telemetries: [] } }
  - call:
      get: $route.one
      status: 404
      reply:
        type: urn:nv-boot:problem-details:not-found
        title: Not Found
        status: 404
        detail: "Account 'nvcf-default' Telemetry '{{id}}': Not found"
  - call: { delete: $route.one, status: 404 }
