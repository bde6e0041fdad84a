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
  options.chunk-dry-run: With dryRun, such a record is counted and stays whole.
  federation.default-off: On a self-managed cluster, federation is off until it is configured.
  federation.target: With a target, the collector reads platform series from its /federate.
  federation.host-port: A target is a host and a port, with no scheme.
  federation.explicit-off: "enabled: false keeps federation off."
  federation.default-target: Federation without a target uses the default one, which NVCA does not check.
  federation.selection: Series are selected by job, namespace, pod and container.
  federation.jobs: The stock stack stores worker, NVCA and DCGM series, and neither cAdvisor's nor kube-state-metrics'.
  federation.exported-prefix: DCGM's workload labels are read with the prefix exported_.
  federation.stack-versions: Observability stack 1.0.0 stores worker and DCGM series under job names that are not selected.
  federation.unreachable: An unreachable target gives up = 0, and harms no other telemetry.
  federation.scrape-errors: The collector logs a failed scrape with the name of its job.
  federation.agent-check: While BYOObservability is on, NVCA checks a named target. A failure shows in its log, /healthz and a state metric, and stops no deployment.
  ports.otlp: The collector takes OTLP over gRPC on 14357 and over HTTP on 14358.
  ports.health: Its health check is on 13133.
  ports.metrics: Its own metrics are on 18888.
  providers.table: Each provider takes the signals in the table, at its endpoint, with its secret.
  providers.otlp-base-url: OTEL_COLLECTOR gets each signal at its standard path below the endpoint, with a bearer token.
  providers.kratos-url: KRATOS gets its requests at exactly the registered URL.
  providers.kratos-collector-id: KRATOS gets collectorId as the header collector-id.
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
  api.keys: A key can do what the scopes that it was generated with allow, and no more.
  api.update-secret: A new secret is checked against the stored types that the provider supports, and then takes the old one's place.
  api.delete-in-use: An endpoint cannot be deleted while a function refers to it.
  api.secret-never-returned: The API never returns a secret.
  api.deployments: A function version can be deployed and undeployed, and shows its status.
  api.tasks: A task can be created, read and deleted, and shows its status.
  attach.functions: A function can refer to one endpoint per signal.
  attach.tasks: So can a task.
  attach.rules: The endpoint must have the signal among its types, and its provider must support it.
  attach.shown: Reading a function or task shows the ids of its endpoints.
  export.only-attached: A workload that refers to no endpoint gets no sidecar, whichever gates are on.
  export.one-endpoint-per-signal: Each signal goes only to the endpoint that is attached for it.
  export.otlp: What the workload sends with OTLP is exported.
  export.container-logs: With BYOOFluentBit, the logs of the workload's own containers are exported.
  export.collector-metrics: The collector's otelcol_* metrics travel with the workload's.
  export.platform: With federation, the workload's platform series are exported.
  security.secret-files: A secret becomes one file, or one for each key, and the config only refers to them.
  security.secret-folder: In the pod, those files are under /etc/byoo-otel-collector/secrets.
  troubleshooting.image-pull: A sidecar image that cannot be pulled fails the pod, and a mirror mends it.
  troubleshooting.container-logs: Without the gate or a logs endpoint, container logs do not arrive.
  troubleshooting.rejection: Without BYOObservability a workload with telemetries fails with the stated text, and is not retried.

Monitoring and Observability:
  nvca.metrics: The agent and operator serve metrics with the five nvca_* labels.
  monitoring.monitors: With only the two sample monitors, a tenant gets the agent's series, and not the operator's or any other source's.
  nvca.logs: Both write structured logs.
  nvca.tracing: The agent's spans reach Lightstep once the operator has reconciled its otelConfig.
  tracing.endpoint-required: A token without an endpoint is an error, though Kubernetes accepts the patch.
  tracing.host-port: The endpoint is a host and a port, with no scheme.
  tracing.merge-patch: A patch that omits the endpoint keeps the earlier one.
  tracing.helm: The chart's otel values turn tracing on as a patch does.

BYOO Telemetry Compatibility:
  compatibility.preserve: Names, types, labels, label values and buckets are preserved, but for documented transformations.
  compatibility.filters: Filters may still narrow metrics to the workload, or to a subset that the tenant chose.
  compatibility.no-total: otelcol_* counters keep the names that the collector gives them, with or without _total.
  compatibility.pod-sandbox: Network, CPU and memory series with container="POD" are kept.
  compatibility.types: A type is lost only where the source, such as /federate, has none.

The config compiler:
  renderer.matrix: A config is rendered for each backend, shape, signal and provider.
  renderer.direct-scrapes: On a virtual machine the collector scrapes each exporter itself, DCGM's on port 9400.
  renderer.allow-lists: Only allow-listed platform metrics, DCGM's among them, are exported.

Omniverse Portal metrics:
  portal.metrics: The Portal exports four sessions.* metrics.
  portal.attributes: Each has the seven attributes.
  portal.config: The printed collector config sends them to Azure Monitor.
  portal.resource: That config sets the service's name, version and environment, over the Portal's own.
  portal.debug-log: It also prints the metrics in the collector's log.
  portal.backends: With another exporter, they reach Datadog and Grafana Cloud.
  portal.queries: The three sample queries tell applications apart only when they read session.app, not session_app.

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
