name: a task with endpoints is rejected on a cluster without BYOObservability
covers: [gates.values, troubleshooting.rejection, federation.agent-check]
values:
  operator:
    selfManaged: { featureGateValues: [BYOOFluentBit, -UseFunctionTranslator] }
    byoo: { otelCollector: { platformMetricsFederation: { target: "nothing.test:8428" } } }
steps:
  - stored_earlier: { name: hec, provider: SPLUNK, types: [LOGS] }
  - call:
      post: /v1/nvct/tasks
      body:
        name: training
        containerImage: i
        gpuSpecification: { gpu: H100, instanceType: small }
        resultHandlingStrategy: NONE
        telemetries: { logsTelemetryId: "{{hec}}" }
      save: { task: /task/id }
  - call:
      get: "/v1/nvct/tasks/{{task}}"
      eventually: true
      reply:
        task:
          status: ERRORED
          healthInfo:
            icmsRequestId: null
            error: >-
              Bring Your Own Observability (BYOO) is disabled on this cluster: the task requests
              telemetries, but these NVCA feature flags are not enabled: BYOObservability. Enable them
              on the cluster, or deploy without telemetries.
  - call: { get: "/v1/nvct/tasks/{{task}}/events", contains: ["to 'ERRORED' with error 'Bring Your Own"] }
  - call: { to: agent, get: /pods, reply: { instances: [] } }
  - call: { to: agent, get: /logs, contains: ['"level":"warning"', '"msg":"WorkloadRejected","workload_id":"{{task}}"'] }
  # The same task without endpoints runs.
  - call:
      post: /v1/nvct/tasks
      body: { name: training, containerImage: i, gpuSpecification: { gpu: H100, instanceType: small }, resultHandlingStrategy: NONE }
      save: { plain: /task/id }
  - call: { to: agent, get: /pods, eventually: true, reply: { instances: [{ instanceId: "0-sr-{{plain}}" }] } }
  - call: { get: "/v1/nvct/tasks/{{task}}", reply: { task: { status: ERRORED } } }
  # With the gate off, the agent leaves the federation target alone.
  - call: { to: agent, get: /metrics, contains: ['state="unchecked"} 1'] }
  - call: { to: agent, get: /healthz, reply: { components: { byoo-platform-metrics-federation: null } } }
