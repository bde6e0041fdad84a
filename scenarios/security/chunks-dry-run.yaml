name: a dry run counts the records that chunking would cut, and leaves them whole
covers: [options.chunk-dry-run]
case: chunks/dry-run
values:
  stack: { global: { nvcaOperator: { byoo: { logChunking: { maxPayloadBytes: 1024, dryRun: true } } } } }
workload:
  send: { logs: 5, body_size: 4KB }
telemetry:
  - { provider: OTEL_COLLECTOR, types: [LOGS] }
steps:
  - scrape: { port: 18888, has: { otelcol_processor_logchunk_oversize_records_total: 5 } }
expect:
  - delivered: { at_least: 5 }
  - attribute: { key: log.chunk.id, absent: true }
