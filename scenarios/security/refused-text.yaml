name: text that could not reach the vendor unchanged is refused at registration
covers: [security.tenant-text]
matrix:
  text:
    variable-in-endpoint:
      { provider: SPLUNK, endpoint: "https://a.test/${env:HOME}", name: a, secret: token, says: endpoint }
    quote-in-endpoint:
      { provider: SPLUNK, endpoint: "https://a.test/\"", name: a, secret: token, says: endpoint }
    variable-in-name:
      { provider: SPLUNK, endpoint: "https://a.test", name: "a${env:HOME}", secret: token, says: name }
    path-in-name:
      { provider: SPLUNK, endpoint: "https://a.test", name: ../a, secret: token, says: name }
    map-as-token:
      { provider: SPLUNK, endpoint: "https://a.test", name: a, secret: "1: a", says: YAML }
    second-connection-field:
      provider: AZURE_MONITOR
      endpoint: https://a.test
      name: a
      secret: { instrumentationKey: key, applicationId: "a;IngestionEndpoint=b", liveEndpoint: c }
      says: "';'"
steps:
  - call:
      post: /v2/nvcf/telemetries
      body:
        provider: $text.provider
        endpoint: $text.endpoint
        protocol: HTTP
        types: [LOGS]
        secret: { name: $text.name, value: $text.secret }
      status: 400
      contains: [$text.says]
