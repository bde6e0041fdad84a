name: each shape of TLS secret is enough to deliver
covers: [providers.tls-secrets]
case: $provider/metrics/$secret
matrix:
  provider: [KRATOS_THANOS, PROMETHEUS]
  # With a `caFile`, the vendor's certificate is signed by that authority and no other.
  secret: { certificate: usual, ca-only: ca-only, certificate-and-ca: certificate-and-ca }
workload:
  send: { points: 20 }
telemetry:
  - { provider: $provider, credential: $secret }
expect:
  - delivered: { at_least: 20 }
