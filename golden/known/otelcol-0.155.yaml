# What OpenTelemetry Collector 0.155, built from collectors/0.155.yaml, falls short of.
# Its Azure Monitor exporter is 0.146, and its Splunk exporter 0.147.
#
# Sizes are exact for the default seed, but where a comment says that they bound a race.

- cause: >-
    The Azure Monitor exporter ignores the flag that marks a series as ended, and sends the point
    as a value, which is 0 where it has none.
  cases: [delivery/azure-monitor/metrics/every-kind]
  outcome: altered
  kinds:
    - stale-marker
    - stale-sum
    - stale-histogram
    - stale-exponential
    - stale-delta-exponential
    - stale-summary
  field: presence
  at_most: 48
- cause: >-
    The Azure Monitor exporter makes each span event a row of its own, without the span's
    attributes, so the row does not say which function it is from.
  cases: [delivery/azure-monitor/traces/every-kind]
  outcome: altered
  kinds: [span-with-event, span-with-exception, gen-ai-span, many-events]
  field: >-
    attributes.cloud_provider, attributes.cloud_region, attributes.function_id,
    attributes.function_version_id, attributes.host.id, attributes.instance_id, attributes.nca_id,
    attributes.origin
  at_most: 16
- cause: &skips-attributes >-
    The Azure Monitor exporter skips span attributes that are arrays, maps or bytes.
  cases: [delivery/azure-monitor/traces/every-kind]
  outcome: altered
  kinds: [nested-attributes]
  field: attributes.limits, attributes.stops
  at_most: 4
- cause: *skips-attributes
  cases: [delivery/azure-monitor/traces/every-kind]
  outcome: altered
  kinds: [gen-ai-span]
  field: attributes.gen_ai.response.finish_reasons
  at_most: 4
- cause: *skips-attributes
  cases: [delivery/azure-monitor/traces/every-kind]
  outcome: altered
  kinds: [all-fields]
  field: attributes.digest, attributes.ranks, attributes.shard
  at_most: 4
- cause: >-
    The Azure Monitor exporter leaves a span event without its span's attributes, and skips the
    event's own that are arrays, maps or bytes.
  cases: [delivery/azure-monitor/traces/every-kind]
  outcome: altered
  kinds: [all-fields]
  field: >-
    attributes.cloud_provider, attributes.cloud_region, attributes.digest, attributes.function_id,
    attributes.function_version_id, attributes.host.id, attributes.instance_id, attributes.nca_id,
    attributes.origin, attributes.ranks, attributes.shard
  at_most: 4
- cause: &empties-resource-attributes >-
    The Azure Monitor exporter sends a resource attribute that is not a string as an empty one.
  cases: [delivery/azure-monitor/logs/every-kind, delivery/azure-monitor/traces/every-kind]
  outcome: altered
  kinds: [other-resource]
  field: >-
    attributes.digest, attributes.layer, attributes.load, attributes.ranks, attributes.shard,
    attributes.warm
  at_most: 4
- cause: *empties-resource-attributes
  cases: [delivery/azure-monitor/metrics/every-kind]
  outcome: altered
  kinds: [other-resource]
  field: >-
    attributes.digest, attributes.layer, attributes.load, attributes.ranks, attributes.shard,
    attributes.warm
  at_most: 8
- cause: &sends-empty-messages >-
    The Azure Monitor exporter sends an empty message as it is, and the service refuses that.
  cases: [delivery/azure-monitor/logs/every-kind]
  outcome: rejected
  kinds: [empty-body, no-body, gen-ai-details]
  at_most: 12
- cause: *sends-empty-messages
  cases: [delivery/azure-monitor/traces/every-kind]
  outcome: rejected
  kinds: [empty-exception]
  at_most: 4
- cause: >-
    The Datadog and Splunk exporters drop a log with an attribute that is NaN or infinite, because
    Go cannot write those as JSON.
  cases: [delivery/datadog/logs/every-kind, delivery/splunk/logs/every-kind]
  outcome: lost
  kinds: [non-finite-attributes]
  at_most: 4
- cause: >-
    The Datadog exporter does not escape the attributes of a span's links, so one quotation mark
    makes all of its links unreadable.
  cases: [delivery/datadog/traces/every-kind]
  outcome: altered
  kinds: [all-fields]
  field: attributes._dd.span_links
  at_most: 4
- cause: The Datadog exporter ignores the flag that marks an exponential histogram as ended.
  cases: [delivery/datadog/metrics/every-kind]
  outcome: altered
  kinds: [stale-delta-exponential]
  field: presence
  at_most: 8
- cause: &sends-too-many-spans >-
    The OTLP exporter never splits a request, so it retries one that is larger than Grafana
    Cloud's burst until it gives up.
  cases: [delivery/large-batch]
  outcome: lost
  kinds: [client-span, internal-span, server-span]
  at_most: 1500
- cause: *sends-too-many-spans
  cases: [delivery/large-batch]
  outcome: too-few-delivered
  at_most: 1500
- cause: >-
    Where the Datadog exporter cannot write a log's NaN or infinite attribute as JSON, it sends an
    entry with no content in the log's place.
  cases: [delivery/datadog/logs/every-kind]
  outcome: unexpected
  kinds: [never-sent]
  at_most: 4
- cause: The Splunk exporter does not yet send a log's event name.
  cases: [delivery/splunk/logs/every-kind]
  outcome: altered
  kinds: [all-fields, gen-ai-choice]
  field: attributes.otel.log.name
  at_most: 8
- cause: The Datadog exporter lets an attribute named `message` replace the log's body.
  cases: [delivery/datadog/logs/every-kind]
  outcome: altered
  kinds: [message-attribute]
  field: attributes.otel.message, message
  at_most: 4
- cause: &keeps-one-first-value >-
    With `initial_cumulative_monotonic_value: keep`, the Datadog exporter keeps the first value of
    a metric's first series only.
  cases: [delivery/datadog/metrics/every-kind]
  outcome: lost
  kinds: [first-cumulative-sum, first-all-fields-sum]
  at_most: 2
- cause: *keeps-one-first-value
  cases: [delivery/datadog/metrics/grpc, delivery/datadog/metrics/http]
  outcome: lost
  kinds: [first-cumulative-sum, first-all-fields-sum]
  at_most: 3
- cause: &drops-first-histograms >-
    The Datadog exporter uses a cumulative histogram's first point only as the base of the next,
    so its observations are never sent.
  cases: [delivery/datadog/metrics/grpc, delivery/datadog/metrics/http]
  outcome: lost
  kinds: [first-histogram, first-all-fields-histogram, first-many-buckets]
  at_most: 4
- cause: *drops-first-histograms
  cases: [delivery/datadog/metrics/every-kind]
  outcome: lost
  kinds: [first-histogram, first-all-fields-histogram, first-many-buckets]
  at_most: 6
- cause: &older-mapping >-
    The Datadog exporter does not yet make a tag of `service.namespace`, so points do not say
    which namespace their service is in.
  cases: [delivery/datadog/metrics/grpc, delivery/datadog/metrics/http]
  outcome: altered
  kinds:
    - gauge
    - up-down-sum
    - first-cumulative-sum
    - cumulative-sum
    - delta-sum
    - histogram
    - delta-histogram
    - delta-exponential-histogram
    - first-summary
    - summary
    - unicode-label
    - empty-label
    - colliding-labels
    - all-fields-gauge
    - first-all-fields-sum
    - all-fields-sum
    - all-fields-histogram
    - all-fields-delta-exponential
    - first-all-fields-summary
    - all-fields-summary
    - negative-gauge
    - negative-sum
    - zero-gauge
    - extreme-integers
    - extreme-doubles
    - many-buckets
    - padded-label
    - long-label
    - many-labels
    - other-scope
  field: attributes.service.namespace
  at_most: 5
- cause: *older-mapping
  cases: [delivery/datadog/metrics/every-kind]
  outcome: altered
  kinds:
    - gauge
    - up-down-sum
    - first-cumulative-sum
    - cumulative-sum
    - delta-sum
    - histogram
    - delta-histogram
    - delta-exponential-histogram
    - first-summary
    - summary
    - unicode-label
    - empty-label
    - colliding-labels
    - all-fields-gauge
    - first-all-fields-sum
    - all-fields-sum
    - all-fields-histogram
    - all-fields-delta-exponential
    - first-all-fields-summary
    - all-fields-summary
    - negative-gauge
    - negative-sum
    - zero-gauge
    - extreme-integers
    - extreme-doubles
    - many-buckets
    - padded-label
    - long-label
    - many-labels
    - other-scope
  field: attributes.service.namespace
  at_most: 198
- cause: The Datadog exporter does not yet send a metric's unit, nor a tag of `service.namespace`.
  cases: [delivery/datadog/metrics/every-kind]
  outcome: altered
  kinds: [integer-gauge, first-summary, summary, first-all-fields-summary, all-fields-summary]
  field: attributes.service.namespace, unit
  at_most: 24
- cause: The Datadog exporter drops the sum of a summary's first point.
  cases: [delivery/datadog/metrics/every-kind]
  outcome: altered
  kinds: [first-summary, first-all-fields-summary]
  field: records
  at_most: 4
