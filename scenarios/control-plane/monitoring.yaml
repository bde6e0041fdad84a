name: the agent and the operator each show labelled metrics, health and structured logs
covers: [nvca.metrics, nvca.logs]
matrix:
  part:
    agent: { name: agent, event: 'nvca_event_name="Started"', log: '"component":"nvca","msg":"Started"' }
    operator: { name: operator, event: 'nvca_event_name="Reconciled"', log: '"component":"nvca-operator","msg":"Reconciled"' }
steps:
  - call:
      to: $part.name
      get: /metrics
      contains:
        - $part.event
        - 'nvca_nca_id="nvcf-operator",nvca_cluster_name="gpu-cluster",nvca_cluster_group="self-managed",nvca_version="'
  - call: { to: $part.name, get: /healthz, reply: { status: healthy } }
  - call: { to: $part.name, get: /logs, contains: ['{"time":"', '"level":"info"', $part.log] }
