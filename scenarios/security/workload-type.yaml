name: an unknown workload type is an error, and does not select a whole namespace
covers: [security.workload-type]
env: { NVCF_WORKLOAD_TYPE: function }
telemetry:
  - provider: PROMETHEUS
expect:
  - not_rendered: { saying: NVCF_WORKLOAD_TYPE }
