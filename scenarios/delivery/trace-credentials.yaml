name: each form of credential for traces is presented as its vendor expects
covers: [providers.kratos-traces, providers.servicenow-headers]
case: trace-credentials/$form
matrix:
  form:
    kratos-certificate: { provider: KRATOS, credential: usual }
    kratos-certificate-ca-and-id: { provider: KRATOS, credential: certificate-and-ca }
    servicenow-lightstep-access-token: { provider: SERVICENOW, credential: usual }
    servicenow-otel-token: { provider: SERVICENOW, credential: otel-token }
workload:
  send: { spans: 20 }
telemetry:
  - { provider: $form.provider, types: [TRACES], credential: $form.credential }
expect:
  - delivered: { at_least: 20 }
