name: each way of turning BYOObservability on gives a running sidecar
covers: [gates.profiles, gates.values, gates.fluent-bit, values.sizing]
matrix:
  # DynamicGPUDiscovery is a default gate of both the stack and the chart.
  install:
    all-profile:
      values: { stack: { observability: { profile: all } } }
      kept: DynamicGPUDiscovery
    listed-beside-control-profile:
      values:
        stack:
          observability: { profile: control }
          global: { nvcaOperator: { selfManaged: { featureGateValues: [BYOObservability, NoSuchGate] } } }
      kept: DynamicGPUDiscovery
    standalone:
      values: { operator: { selfManaged: { featureGateValues: [+BYOObservability] } } }
      replaced: DynamicGPUDiscovery
values: $install.values
workload: { send: { logs: 20 } }
telemetry:
  - { provider: OTEL_COLLECTOR, types: [LOGS] }
steps:
  - call: { get: "/v2/nvcf/functions/{{function}}/versions/{{version}}", reply: { function: { status: ACTIVE } } }
  - call: { to: agent, get: /logs, contains: [BYOObservability, $install.kept], lacks: [BYOOFluentBit, $install.replaced] }
  # With nothing else set there is no Fluent Bit, and the collector has its built-in size.
  - call:
      to: agent
      get: /pods
      reply:
        instances:
          - pod:
              containers:
                - name: inference
                - name: utils
                - name: byoo-otel-collector
                  resources: { requests: &size { cpu: 1000m, memory: 2Gi }, limits: *size }
expect:
  - delivered: { at_least: 20 }
