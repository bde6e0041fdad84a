# What the specification requires, by page. A scenario names the rules that it checks in `covers`.

Bring Your Own Observability:
  gates.profiles: The compute and all profiles turn BYOObservability on, and the others do not.
  gates.values: featureGateValues adds gates, a leading - turns one off, and a standalone list replaces the default.
  gates.fluent-bit: BYOOFluentBit is off by default, and needs BYOObservability.
  api.off-switches: Each API can turn telemetry off. Registering and attaching then fail, and deleting works.
  values.sizing: byoo.resources, byoo.fluentbit.resources and the overhead size the pod; unset keys keep defaults.
  values.collector-options: byoo.otelCollector reaches the collector's config.
  values.merge-config: agentConfig.mergeConfig tunes the collector too.
  values.images: The collector's image follows global.image, Fluent Bit's does not, and each can be set.
  options.log-chunking: Log chunking cuts a record that is over maxPayloadBytes.
  federation.default-off: On a self-managed cluster, federation is off until it is configured.
  federation.target: With a target, the collector reads platform series from its /federate.
  federation.explicit-off: "enabled: false keeps federation off."
  federation.default-target: Federation without a target uses the default one, which NVCA does not check.
  federation.selection: Series are selected by job, namespace, pod and container.
  federation.jobs: The stock stack stores worker, NVCA and DCGM series, and neither cAdvisor's nor kube-state-metrics'.
  federation.exported-prefix: DCGM's workload labels are read with the prefix exported_.
  federation.stack-versions: Observability stack 1.0.0 stores worker and DCGM series under job names that are not selected.
  federation.unreachable: An unreachable target gives up = 0, and harms no other telemetry.
  federation.agent-check: NVCA checks a target, and shows a failure in its log, /healthz and a state metric.
  ports.otlp: The collector takes OTLP over gRPC on 14357 and over HTTP on 14358.
  ports.health: Its health check is on 13133.
  ports.metrics: Its own metrics are on 18888.
  providers.table: Each provider takes the signals in the table, at its endpoint, with its secret.
  providers.tls-secrets: Remote write takes a client certificate and key, a caFile, or all three.
  providers.kratos-traces: KRATOS traces take an optional caFile and collectorId.
  providers.servicenow-headers: A token that starts with otel_ goes in otel-token, and any other in lightstep-access-token.
  api.provider-rules: Registration refuses any other provider or signal.
  api.secret-shapes: A secret must have its provider's shape, and an empty value counts as not set.
  api.telemetries: Endpoints can be created, listed, read and deleted.
  api.field-rules: Each field of a registration has its rule.
  api.unique-names: A name is unique in its account.
  api.accounts: An endpoint belongs to one account.
  api.max-telemetries: maxTelemetries caps an account's endpoints.
  api.scopes: Managing needs manage_telemetries, and updating a secret needs update_secrets.
  api.keys: The default function key manages endpoints but cannot update secrets; given scopes replace the defaults.
  api.update-secret: A new secret is checked against the stored types that the provider supports.
  api.delete-in-use: An endpoint cannot be deleted while a function refers to it.
  api.secret-never-returned: The API never returns a secret.
  api.deployments: A function version can be deployed and undeployed, and shows its status.
  api.tasks: A task can be created, read and deleted, and shows its status.
  attach.functions: A function can refer to one endpoint per signal.
  attach.tasks: So can a task.
  attach.rules: The endpoint must have the signal among its types, and its provider must support it.
  export.one-endpoint-per-signal: Each signal goes only to the endpoint that is attached for it.
  export.otlp: What the workload sends with OTLP is exported.
  export.container-logs: With BYOOFluentBit, the logs of the workload's own containers are exported.
  export.collector-metrics: The collector's otelcol_* metrics travel with the workload's.
  export.platform: With federation, the workload's platform series are exported.
  security.secret-files: A secret becomes one file, or one for each key, and the config only refers to them.
  troubleshooting.image-pull: A sidecar image that cannot be pulled fails the pod, and a mirror mends it.
  troubleshooting.container-logs: Without the gate or a logs endpoint, container logs do not arrive.
  troubleshooting.rejection: Without BYOObservability a workload with telemetries fails with the stated text, and is not retried.

Monitoring and Observability:
  nvca.metrics: The agent and operator serve metrics with the five nvca_* labels.
  monitoring.monitors: The sample PodMonitor and ServiceMonitor scrape them.
  nvca.logs: Both write structured logs.
  nvca.tracing: The agent's traces go to Lightstep. A token needs a host:port endpoint, and a merge patch keeps an old one.

BYOO Telemetry Compatibility:
  compatibility.preserve: Names, types, labels, label values and buckets are preserved, but for documented transformations.
  compatibility.no-total: otelcol_* counters keep the names that the collector gives them, with or without _total.
  compatibility.pod-sandbox: Series with container="POD" are kept.
  compatibility.types: A type is lost only where the source, such as /federate, has none.

The config compiler:
  renderer.matrix: A config is rendered for each backend, shape, signal and provider.
  renderer.allow-lists: Only allow-listed platform metrics, DCGM's among them, are exported.

Omniverse Portal metrics:
  portal.metrics: The Portal exports four sessions.* metrics.
  portal.attributes: Each has the seven attributes.
  portal.config: The printed collector config sends them to Azure Monitor.
  portal.queries: The three sample queries read them.

The sidecar's own promises:
  options.sampling: Sampling keeps the same items as the real Collector does.
  options.metric-subset: The metric subset is served on its own port.
  options.debug-mode: Debug mode prints what is exported.
  security.tenant-text: Tenant text reaches the vendor byte for byte, or is refused.
  security.trailing-newline: A secret's trailing newline is trimmed.
  security.workload-type: An unknown workload type is an error.
  security.chunks: Every log chunk carries the enrichment, and chunks rejoin exactly.
  security.rotation: Rotating a secret closes no port and loses nothing.
  security.restart: A collector that dies is restarted.
