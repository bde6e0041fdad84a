name: each way of turning BYOObservability on gives a running sidecar
covers: [gates.profiles, gates.values]
matrix:
  values:
    all-profile: { stack: { observability: { profile: all } } }
    listed-beside-control-profile:
      stack:
        observability: { profile: control }
        global: { nvcaOperator: { selfManaged: { featureGateValues: [BYOObservability, NoSuchGate] } } }
    standalone: { operator: { selfManaged: { featureGateValues: [+BYOObservability] } } }
values: $values
workload: { send: { logs: 20 } }
telemetry:
  - { provider: OTEL_COLLECTOR, types: [LOGS] }
steps:
  - call: { get: "/v2/nvcf/functions/{{function}}/versions/{{version}}", reply: { function: { status: ACTIVE } } }
expect:
  - delivered: { at_least: 20 }
