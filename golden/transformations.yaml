# Every way in which BYOO may change a metric between its source and the tenant's exporter, with
# the reason that a user would recognise. The `preserved` check reads this file, and any other
# difference between what a source offers and what arrives is a violation. Matching an earlier
# release's output is never a reason.

- name: workload scope
  effect: keeps_own_series
  reason: >-
    A tenant sees the series about its own workload, and none about its neighbours, the host or
    the containers that the platform adds. A pod's sandbox, `container="POD"`, is the workload's.

- name: listed metrics
  effect: keeps_listed_metrics
  reason: >-
    Vendors charge by the series, so each platform source exports a published list of metrics.

- name: listed labels
  effect: keeps_listed_labels
  reason: >-
    The other labels name the cluster's nodes, namespaces and hardware, which are not the
    tenant's to see. Those that only tell two series apart may be left out where there is one.

- name: the collector's own metrics
  effect: { keeps_own_metrics_with_prefix: otelcol_ }
  reason: >-
    These tell a tenant whether its telemetry is getting through. The rest of the page describes
    the collector's HTTP and gRPC libraries.

- name: types lost in federation
  effect: federates_without_types
  reason: >-
    A shared cluster's series are read from `/federate`, which carries no types. Each sample
    arrives as a gauge under its full name.

- name: enrichment
  effect:
    adds_labels:
      [nca_id, cloud_provider, instance_id, host.id, function_id, function_version_id, task_id, cloud_region, zone_name, origin]
  reason: >-
    A tenant with many functions, versions and regions needs to tell their telemetry apart.

- name: scrape health
  effect: { adds_metrics: [up] }
  reason: >-
    It tells a source that is down from a workload that is idle.
