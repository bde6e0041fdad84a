name: the sidecar takes OTLP in each encoding
covers: [export.otlp, ports.otlp]
matrix:
  wire:
    http-json: { encoding: json }
    http-json-gzip: { encoding: json, gzip: true }
    http-protobuf-gzip: { gzip: true }
    grpc-gzip: { protocol: GRPC, gzip: true }
workload:
  protocol: $wire.protocol
  send: { items: 60, kinds: [every], encoding: $wire.encoding, gzip: $wire.gzip }
telemetry:
  - provider: OTEL_COLLECTOR
expect:
  - delivered: { at_least: 180 }
