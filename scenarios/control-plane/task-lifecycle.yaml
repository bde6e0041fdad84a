name: tasks are listed in pages, and cancelling one takes its pod away and leaves an event
covers: [api.tasks]
steps:
  - call:
      post: /v1/nvct/tasks
      body: &task { name: tune, containerImage: i, gpuSpecification: { gpu: H100, instanceType: small }, resultHandlingStrategy: NONE }
      save: { first: /task/id }
  - call: { post: /v1/nvct/tasks, body: *task, save: { second: /task/id } }
  - call: { get: "/v1/nvct/tasks?limit=1", reply: { tasks: [{ id: "{{first}}" }], limit: 1 }, save: { cursor: /cursor } }
  - call: { get: "/v1/nvct/tasks?limit=1&cursor={{cursor}}", reply: { tasks: [{ id: "{{second}}" }], cursor: null } }
  - call: { get: "/v1/nvct/tasks?limit=0", status: 400 }
  - call: { get: "/v1/nvct/tasks?cursor=none", status: 400, contains: [Invalid cursor] }
  - call: { get: "/v1/nvct/tasks?status=DONE", status: 400 }
  - call: { to: agent, get: /pods, eventually: true, contains: ["{{first}}", "{{second}}"] }
  - call: { post: "/v1/nvct/tasks/{{first}}/cancel", reply: { task: { status: CANCELED } } }
  - call: { post: "/v1/nvct/tasks/{{first}}/cancel", status: 400, contains: ["'CANCELED' terminal status"] }
  - call: { to: agent, get: /pods, eventually: true, reply: { instances: [{ instanceId: "0-sr-{{second}}" }] } }
  - call: { get: "/v1/nvct/tasks?status=CANCELED", reply: { tasks: [{ id: "{{first}}" }] } }
  - call:
      get: "/v1/nvct/tasks/{{first}}/events"
      reply: { events: [{ taskId: "{{first}}", message: "Changing status from 'QUEUED' to 'CANCELED'" }] }
