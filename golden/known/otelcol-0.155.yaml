# What OpenTelemetry Collector 0.155, built from collectors/0.155.yaml, falls short of.
# Its Azure Monitor exporter is 0.146, and its Splunk exporter 0.147.

- cause: >-
    The Azure Monitor exporter ignores the flag that marks a series as ended, and sends the
    missing value as 0.
  cases: [delivery/azure-monitor/metrics/every-kind]
  outcome: altered
  kinds: [stale-marker]
  field: presence
- cause: >-
    The Azure Monitor exporter makes each span event a row of its own, without the span's
    attributes, so the row does not say which function it is from.
  cases: [delivery/azure-monitor/traces/every-kind]
  outcome: altered
  kinds: [span-with-event, span-with-exception]
  field: >-
    attributes.cloud_provider, attributes.cloud_region, attributes.function_id,
    attributes.function_version_id, attributes.host.id, attributes.instance_id,
    attributes.nca_id, attributes.origin
- cause: The Azure Monitor exporter skips span attributes that are arrays, maps or bytes.
  cases: [delivery/azure-monitor/traces/every-kind]
  outcome: altered
  kinds: [nested-attributes]
  field: attributes.limits, attributes.stops
- cause: The Datadog exporter lets an attribute named `message` replace the log's body.
  cases: [delivery/datadog/logs/every-kind]
  outcome: altered
  kinds: [message-attribute]
  field: attributes.otel.message, message
- cause: >-
    With `initial_cumulative_monotonic_value: keep`, the Datadog exporter keeps the first value
    of a metric's first series only.
  cases: [delivery/datadog/metrics]
  outcome: lost
  kinds: [first-cumulative-sum]
- cause: >-
    The Datadog exporter uses a cumulative histogram's first point only as the base of the next,
    so its observations are never sent.
  cases: [delivery/datadog/metrics]
  outcome: lost
  kinds: [first-histogram]
- cause: >-
    The Datadog exporter does not yet make a tag of `service.namespace`, so points do not say
    which namespace their service is in.
  cases: [delivery/datadog/metrics]
  outcome: altered
  kinds:
    [gauge, integer-gauge, up-down-sum, first-cumulative-sum, cumulative-sum, delta-sum, histogram,
     delta-histogram, delta-exponential-histogram, first-summary, summary, unicode-label,
     empty-label, colliding-labels]
  field: attributes.service.namespace
- cause: The Datadog exporter drops the sum of a summary's first point.
  cases: [delivery/datadog/metrics/every-kind]
  outcome: altered
  kinds: [first-summary]
  field: records
