# What OpenTelemetry Collector 0.164, built from collectors/0.164.yaml, falls short of.
# Its Azure Monitor exporter is 0.146.
#
# Sizes are exact for the default seed, but where a comment says that they bound a race.

- cause: &sends-ended-series-as-0 >-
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
- cause: *sends-ended-series-as-0
  cases: [platform/providers/azure-monitor]
  outcome: altered
  kinds:
    - stale-marker
    - stale-sum
    - stale-histogram
    - stale-exponential
    - stale-delta-exponential
    - stale-summary
  field: presence
  # A race: only a scrape that times out marks series as ended, and then all of them.
  at_most: 173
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
  kinds:
    - first-cumulative-sum
    - first-all-fields-sum
    - kubernetes-cadvisor first-counter
    - nvcf-worker first-counter
  at_most: 2
- cause: *keeps-one-first-value
  cases: [compatibility/k8s/datadog, delivery/datadog/metrics/grpc, delivery/datadog/metrics/http]
  outcome: lost
  kinds:
    - first-cumulative-sum
    - first-all-fields-sum
    - kubernetes-cadvisor first-counter
    - nvcf-worker first-counter
  at_most: 3
- cause: *keeps-one-first-value
  cases: [platform/providers/datadog/k8s]
  outcome: lost
  kinds:
    - first-cumulative-sum
    - first-all-fields-sum
    - kubernetes-cadvisor first-counter
    - nvcf-worker first-counter
  at_most: 6
- cause: *keeps-one-first-value
  cases: [platform/providers/datadog/vm]
  outcome: lost
  kinds:
    - first-cumulative-sum
    - first-all-fields-sum
    - kubernetes-cadvisor first-counter
    - nvcf-worker first-counter
  at_most: 9
- cause: *keeps-one-first-value
  cases: [platform/portal/queries/datadog]
  outcome: lost
  kinds:
    - first-cumulative-sum
    - first-all-fields-sum
    - kubernetes-cadvisor first-counter
    - nvcf-worker first-counter
  at_most: 12
- cause: *keeps-one-first-value
  cases: [compatibility/vm/datadog]
  outcome: lost
  kinds:
    - first-cumulative-sum
    - first-all-fields-sum
    - kubernetes-cadvisor first-counter
    - nvcf-worker first-counter
  at_most: 32
- cause: &drops-first-histograms >-
    The Datadog exporter uses a cumulative histogram's first point only as the base of the next,
    so its observations are never sent.
  cases: [compatibility/k8s/datadog, delivery/datadog/metrics/grpc, delivery/datadog/metrics/http]
  outcome: lost
  kinds:
    - first-histogram
    - first-all-fields-histogram
    - first-many-buckets
    - nvcf-worker first-histogram
  at_most: 4
- cause: *drops-first-histograms
  cases: [compatibility/vm/datadog]
  outcome: lost
  kinds:
    - first-histogram
    - first-all-fields-histogram
    - first-many-buckets
    - nvcf-worker first-histogram
  at_most: 5
- cause: *drops-first-histograms
  cases: [platform/portal/queries/datadog, delivery/datadog/metrics/every-kind]
  outcome: lost
  kinds:
    - first-histogram
    - first-all-fields-histogram
    - first-many-buckets
    - nvcf-worker first-histogram
  at_most: 6
- cause: *drops-first-histograms
  cases: [platform/providers/datadog/k8s]
  outcome: lost
  kinds:
    - first-histogram
    - first-all-fields-histogram
    - first-many-buckets
    - nvcf-worker first-histogram
  at_most: 8
- cause: *drops-first-histograms
  cases: [platform/providers/datadog/vm]
  outcome: lost
  kinds:
    - first-histogram
    - first-all-fields-histogram
    - first-many-buckets
    - nvcf-worker first-histogram
  at_most: 9
- cause: &portal-has-first-points >-
    Each of the Portal's sessions is a series of one point, and the Datadog exporter drops most
    first points, so the queries find too little.
  cases: [platform/portal/queries/datadog]
  outcome: metric
  kinds: [sessions.end.count]
  field: sum
  at_most: 1
- cause: *portal-has-first-points
  cases: [platform/portal/queries/datadog]
  outcome: metric
  kinds: [sessions.start.count]
  field: series
  at_most: 2
- cause: *portal-has-first-points
  cases: [platform/portal/queries/datadog]
  outcome: matched-nothing
  kinds: [sessions.duration]
  at_most: 2
- cause: *portal-has-first-points
  cases: [platform/portal/queries/datadog]
  outcome: too-few-delivered
  at_most: 18
- cause: >-
    The Datadog exporter drops the sum of a summary's first point, and its count too for all but a
    metric's first series.
  cases: [delivery/datadog/metrics/every-kind]
  outcome: altered
  kinds: [first-summary, first-all-fields-summary]
  field: records
  at_most: 4
- cause: Only NVIDIA's own build has the processor that chunks logs.
  cases: [security/chunks/*, security/sampled-chunks]
  outcome: unsupported
  kinds: [logchunk]
  at_most: 1
- cause: >-
    A Collector reads credentials only when it starts, so rotation restarts it, and its OTLP ports
    close meanwhile.
  cases: [security/rotation/*, security/rotation-in-an-outage]
  outcome: port-closed
  at_most: 1
- cause: &ports-are-closed What is sent during that restart finds the ports closed.
  cases: [security/rotation/*]
  outcome: refused
  kinds: &everyday-items
    [text-body, gauge, integer-gauge, up-down-sum, client-span, internal-span, server-span]
  # A race: the restart can last for all that is sent after the first 60 of 600.
  at_most: 540
- cause: *ports-are-closed
  cases: [security/rotation/*]
  outcome: too-few-delivered
  # The same race: only the 60 items that follow the restart are sure to arrive.
  at_most: 600
- cause: A request that is under way at that restart gets no reply.
  cases: [security/rotation/*]
  outcome: indeterminate
  kinds: *everyday-items
  # A race: the restart can last for all that is sent after the first 60 of 600.
  at_most: 540
- cause: &restart-discards That restart discards what awaits a retry.
  cases: [security/rotation-in-an-outage]
  outcome: lost
  kinds: [text-body]
  at_most: 100
- cause: *restart-discards
  cases: [security/rotation-in-an-outage]
  outcome: too-few-delivered
  at_most: 100
- cause: The scenario waits for the items that the restart refused or discarded.
  cases: [security/rotation/*, security/rotation-in-an-outage]
  outcome: never-happened
  at_most: 1

# Under faults.

- cause: At shutdown the Collector drops a request that is waiting to be retried.
  cases:
    - faults/sigterm-in-outage/azure-monitor
    - faults/sigterm-in-outage/datadog-metrics
    - faults/sigterm-in-outage/datadog-traces
    - faults/sigterm-in-outage/grafana-cloud
    - faults/sigterm-in-outage/kratos
    - faults/sigterm-in-outage/kratos-thanos
    - faults/sigterm-in-outage/otel-collector
    - faults/sigterm-in-outage/prometheus
    - faults/sigterm-in-outage/servicenow
    - faults/sigterm-in-outage/splunk
  outcome: lost
  kinds: *everyday-items
  at_most: 24
- cause: &drops-on-429 The remote write exporter drops a request that is answered with 429.
  cases:
    - faults/retry-after/kratos-thanos
    - faults/retry-after/prometheus
    - faults/status/kratos-thanos/429
    - faults/status/prometheus/429
  outcome: lost
  kinds: [gauge, integer-gauge, up-down-sum]
  at_most: 24
- cause: *drops-on-429
  cases: [faults/retry-after/kratos-thanos, faults/retry-after/prometheus]
  outcome: not-retried
  at_most: 1
- cause: &stops-before-sending >-
    The Azure Monitor and Datadog exporters send in the background, and neither a shutdown nor a
    restart waits for all that they hold.
  cases: [faults/sigterm-under-load/azure-monitor, faults/sigterm-under-load/datadog]
  outcome: lost
  kinds: *everyday-items
  # A race: they can be holding all 1,800 items.
  at_most: 1800
- cause: *stops-before-sending
  cases: [faults/sigterm-under-load/azure-monitor, faults/sigterm-under-load/datadog]
  outcome: too-few-delivered
  # A race: they can be holding all 1,800 items.
  at_most: 1800
- cause: *stops-before-sending
  cases: [security/rotation/keys]
  outcome: lost
  kinds: *everyday-items
  # A race: they can be holding all 200 logs and 200 spans.
  at_most: 400
- cause: The Azure Monitor exporter drops a request that is answered with 502.
  cases: [faults/status/azure-monitor/502]
  outcome: lost
  kinds: [text-body]
  at_most: 24
- cause: The Datadog exporter sends metrics again after a 401.
  cases: [faults/status/datadog-metrics/401]
  outcome: resent-refused
  at_most: 1
- cause: &never-splits >-
    No exporter splits a request that is refused as too large, so all of its items are dropped.
  cases:
    - faults/size-limit/kratos-thanos
    - faults/size-limit/prometheus
    - faults/size-limit/servicenow
    - faults/size-limit/splunk
  outcome: rejected
  kinds: *everyday-items
  at_most: 200
- cause: *never-splits
  cases: [faults/size-limit/kratos]
  outcome: rejected
  kinds: *everyday-items
  at_most: 400
- cause: *never-splits
  cases:
    - faults/size-limit/azure-monitor
    - faults/size-limit/datadog
    - faults/size-limit/grafana-cloud
    - faults/size-limit/otel-collector
  outcome: rejected
  kinds: *everyday-items
  at_most: 600
- cause: &oversized-item One oversized item takes the rest of its request with it.
  cases: [faults/oversized-item]
  outcome: rejected
  kinds: [text-body, long-body]
  at_most: 6
- cause: *oversized-item
  cases: [faults/oversized-item]
  outcome: too-few-delivered
  at_most: 6
- cause: &counts-as-sent >-
    The Azure Monitor and Datadog exporters send in the background, so they count an item as sent,
    and never as failed, whatever the vendor answers.
  cases: [faults/oversized-item/azure-monitor, faults/oversized-item/datadog]
  outcome: counters
  field: exporter_sent
  at_most: 6
- cause: *counts-as-sent
  cases:
    - faults/status/azure-monitor/401
    - faults/status/azure-monitor/413
    - faults/status/azure-monitor/502
    - faults/status/datadog-logs/401
    - faults/status/datadog-logs/413
    - faults/status/datadog-traces/401
    - faults/status/datadog-traces/413
  outcome: counters
  field: exporter_sent
  at_most: 24
- cause: *counts-as-sent
  cases: [faults/revoked-key/azure-monitor, faults/revoked-key/datadog]
  outcome: counters
  field: exporter_sent
  # A race with the background sends, which can concern every item.
  at_most: 144
- cause: *counts-as-sent
  cases: [faults/oversized-item/azure-monitor, faults/oversized-item/datadog]
  outcome: counters
  field: exporter_send_failed
  at_most: 6
- cause: *counts-as-sent
  cases:
    - faults/status/azure-monitor/401
    - faults/status/azure-monitor/413
    - faults/status/azure-monitor/502
    - faults/status/datadog-logs/401
    - faults/status/datadog-logs/413
    - faults/status/datadog-metrics/413
    - faults/status/datadog-traces/401
    - faults/status/datadog-traces/413
  outcome: counters
  field: exporter_send_failed
  at_most: 24
- cause: *counts-as-sent
  cases: [faults/revoked-key/azure-monitor, faults/revoked-key/datadog]
  outcome: counters
  field: exporter_send_failed
  # A race with the background sends, which can concern every item.
  at_most: 144
- cause: &batch-hides-the-queue >-
    The batch processor acknowledges items before the exporter's queue has taken them, so a full
    queue drops them instead of pushing back.
  cases: [faults/full-queue]
  outcome: lost
  kinds: [text-body]
  at_most: 360
- cause: *batch-hides-the-queue
  cases: [faults/full-queue]
  outcome: too-few-refused
  at_most: 1
- cause: &heap-is-over-the-limit >-
    The Collector's idle heap is already over this case's limit of 2 MiB, so it refuses
    everything.
  cases: [faults/memory-pressure]
  outcome: too-few-delivered
  at_most: 400
- cause: *heap-is-over-the-limit
  cases: [faults/memory-pressure]
  outcome: never-happened
  at_most: 1
- cause: *heap-is-over-the-limit
  cases: [faults/memory-pressure]
  outcome: fault-never-fired
  at_most: 1
