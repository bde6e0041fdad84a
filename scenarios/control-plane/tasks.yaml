name: a task that uploads results needs a place and a key, and deleting it takes its pod away
covers: [api.tasks]
steps:
  - call:
      post: /v1/nvct/tasks
      body: { name: tune, containerImage: i, gpuSpecification: &gpu { gpu: H100, instanceType: small } }
      status: 400
      contains: [field=resultsLocation]
  - call:
      post: /v1/nvct/tasks
      body: { name: tune, containerImage: i, gpuSpecification: *gpu, resultsLocation: org/model }
      status: 400
      contains: [NGC_API_KEY]
  - call:
      post: /v1/nvct/tasks
      body:
        name: tune
        containerImage: i
        gpuSpecification: *gpu
        resultsLocation: org/model
        secrets: [{ name: NGC_API_KEY, value: the-ngc-api-key }]
      reply: { task: { status: QUEUED, resultHandlingStrategy: UPLOAD, secrets: null } }
      save: { id: /task/id }
  - call: { to: agent, get: /pods, eventually: true, reply: { instances: [{ instanceId: "0-sr-{{id}}" }] } }
  - call: { delete: "/v1/nvct/tasks/{{id}}", status: 204 }
  - call: { get: "/v1/nvct/tasks/{{id}}", status: 404 }
  - call: { to: agent, get: /pods, eventually: true, reply: { instances: [] } }
