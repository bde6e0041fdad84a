name: every chunk carries the enrichment, and chunks rejoin to the exact record
covers: [security.chunks, options.log-chunking]
matrix:
  logs:
    2-mb: { limit: "262144", send: { logs: 2, body_size: 2MB, batch: 1 } }
    structured:
      limit: "24"
      send:
        logs: 16
        kinds: [unicode-body, bytes-body, array-body, map-body, integer-body, no-body, nested-attributes, scalar-attributes]
env: { BYOO_LOG_CHUNK_MAX_PAYLOAD_BYTES: $logs.limit }
workload:
  send: $logs.send
telemetry:
  - { provider: OTEL_COLLECTOR, types: [LOGS] }
changes: { chunked: true }
expect:
  - delivered: { at_least: 2 }
  - attribute: { key: log.chunk.id }
  - attribute: { key: function_id }
  - request_size: { at_most: 1MB }
