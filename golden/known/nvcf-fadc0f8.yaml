# What the BYOO sidecar of NVIDIA/nvcf at fadc0f8 falls short of, with its entry point unmodified
# and Collector 0.164 in place of its own 0.157.
#
# Sizes are exact for the default seed, but where an entry is intermittent.

- include: otelcol-0.164.yaml

# Other tenants' series.

- cause: &loose-selectors >-
    It selects pods with `pod=~".*ID.*"`, so it exports the series of any pod whose name holds the
    instance's id. On a virtual machine, a Helm release gets the GPUs of every namespace.
  # Any case with a metrics endpoint, if it lasts until the first scrape.
  cases: [compatibility, control-plane, delivery, faults, platform, security]
  outcome: unexpected
  kinds: [neighbour]
  at_most: 175
  intermittent: true
- cause: *loose-selectors
  cases:
    - platform/burst
    - platform/look-alikes
    - platform/monitors/dcgm-honors-labels
    - platform/monitors/renamed-job
    - platform/monitors/stack-1.1.0
    - platform/profiles/training
    - platform/types/k8s
  outcome: metric
  kinds:
    - DCGM_FI_DEV_GPU_UTIL
    - DCGM_FI_DEV_POWER_USAGE
    - kube_pod_container_status_running
    - nvcf_worker_service_request_latency_seconds_bucket
    - nvcf_worker_service_request_total
  field: series
  at_most: 2
- cause: *loose-selectors
  cases:
    - platform/burst
    - platform/profiles/crash-loop
    - platform/profiles/idle
    - platform/restarts/k8s
    - platform/types/k8s
  outcome: metric
  kinds:
    - DCGM_FI_DEV_GPU_UTIL
    - kube_pod_container_status_last_terminated_reason
    - kube_pod_container_status_restarts_total
    - kube_pod_container_status_waiting_reason
    - nvcf_worker_service_request_latency_seconds_count
    - nvcf_worker_service_request_total
  field: sum
  at_most: 2
- cause: It renders the Helm shape, which selects a whole namespace, for any unknown workload type.
  cases: [security/workload-type]
  outcome: rendered
  at_most: 1

# Series that merge or go missing.

- cause: &drops-gpu-slice It drops the labels that tell the slices of one GPU apart.
  cases: [compatibility/k8s, platform/mig]
  outcome: altered
  kinds: [nvidia-dcgm-exporter]
  field: identity
  at_most: 28
- cause: *drops-gpu-slice
  cases: [platform/mig/vm]
  outcome: metric
  kinds: [DCGM_FI_PROF_SM_ACTIVE]
  field: series
  at_most: 1
- cause: &drops-container-id It drops the `id` that tells a container from its predecessor.
  cases: [platform/profiles/crash-loop, platform/restarts]
  outcome: altered
  kinds: [kubernetes-cadvisor]
  field: identity
  at_most: 28
- cause: *drops-container-id
  cases: [platform/restarts]
  outcome: metric
  kinds: [container_cpu_usage_seconds_total]
  field: series
  at_most: 1
- cause: &drops-job-name It drops `job_name` and `cronjob`, so all Jobs of a release are one series.
  cases:
    - compatibility/vm
    - platform/ended-series
    - platform/jobs
    - platform/shapes/k8s-helm
    - platform/shapes/vm-helm
  outcome: altered
  kinds: [kube-state-metrics]
  field: identity
  at_most: 8
- cause: *drops-job-name
  cases: [platform/jobs]
  outcome: metric
  kinds: [kube_cronjob_status_active, kube_job_status_succeeded]
  field: sum
  at_most: 2
- cause: &drops-sandbox >-
    For a container on a virtual machine it drops the series of the pod's sandbox, which alone has
    those of the network.
  cases:
    - platform/mig/vm
    - platform/providers/azure-monitor/vm
    - platform/providers/prometheus/vm
    - platform/restarts/vm
    - platform/saved-page/vm
    - platform/shapes/vm-container
    - platform/types/vm
  outcome: lost
  kinds: [kubernetes-cadvisor counter, kubernetes-cadvisor first-counter, kubernetes-cadvisor gauge]
  at_most: 18
- cause: >-
    It drops those series of the sandbox, and the Datadog exporter drops the first value of others of
    the same kinds.
  cases: [platform/providers/datadog/vm]
  outcome: lost
  kinds:
    - first-cumulative-sum
    - kubernetes-cadvisor counter
    - kubernetes-cadvisor first-counter
    - kubernetes-cadvisor gauge
    - nvcf-worker first-counter
  at_most: 26
- cause: *drops-sandbox
  cases: [platform/shapes/vm-container]
  outcome: matched-nothing
  kinds:
    - container_cpu_usage_seconds_total
    - container_memory_working_set_bytes
    - container_network_receive_bytes_total
  at_most: 3

# A tenant's text.

- cause: &expands-text >-
    It does not escape `$` in endpoints and secrets, so the Collector expands them. That can send a
    variable or a file of the sidecar's to the tenant's endpoint.
  cases: [security/endpoint-text, security/secret-text/file]
  outcome: lost
  kinds: &everyday-items
    [text-body, client-span, internal-span, server-span, gauge, integer-gauge, up-down-sum]
  at_most: 30
- cause: *expands-text
  cases: [security/secret-text/dollars, security/secret-text/file, security/secret-text/variable]
  outcome: rejected
  kinds: *everyday-items
  at_most: 30
- cause: *expands-text
  cases:
    - security/endpoint-text
    - security/secret-text/dollars
    - security/secret-text/file
    - security/secret-text/variable
  outcome: too-few-delivered
  at_most: 30
- cause: *expands-text
  cases: [security/secret-in-longer-text]
  outcome: unsupported
  at_most: 1
- cause: &keeps-line-ending It writes a secret with its line ending, which no request can carry.
  cases: [security/line-ending]
  outcome: lost
  kinds: *everyday-items
  at_most: 20
- cause: *keeps-line-ending
  cases: [security/line-ending]
  outcome: rejected
  kinds: *everyday-items
  at_most: 10
- cause: *keeps-line-ending
  cases: [security/line-ending]
  outcome: too-few-delivered
  at_most: 30

# Secret files.

- cause: It writes secret files with mode 0644.
  cases: [security/secret-files]
  outcome: secret-file-mode
  at_most: 2
- cause: &leaves-folder It joins a secret's key to a path unchecked, so `../` leaves the secrets folder.
  cases: [security/secret-files]
  outcome: secret-outside-folder
  at_most: 1
- cause: *leaves-folder
  cases: [security/secret-files]
  # As an image it may not write there, and so does not start.
  outcome: unsupported
  at_most: 1
  intermittent: true
- cause: &one-file-for-two >-
    The token `team-apiKey` and the field `apiKey` of `team` share a file, so one vendor gets the
    other's credential. Which is written last is left to chance.
  cases: [security/secret-file-names]
  outcome: secret-in-request
  at_most: 1
- cause: *one-file-for-two
  cases: [security/secret-file-names]
  outcome: rejected
  kinds: *everyday-items
  at_most: 10
- cause: *one-file-for-two
  cases: [security/secret-file-names]
  outcome: too-few-delivered
  at_most: 10

# Supervision.

- cause: &stays-dead It never restarts a collector that has died.
  cases: [security/restart]
  outcome: not-restarted
  at_most: 2
- cause: *stays-dead
  cases: [security/restart]
  outcome: scrape
  at_most: 1
- cause: *stays-dead
  cases: [security/restart]
  outcome: refused
  kinds: [text-body]
  at_most: 10
- cause: *stays-dead
  cases: [security/restart]
  outcome: too-few-delivered
  at_most: 10
- cause: Once its collector has died, it exits only on a second SIGTERM.
  cases: [security/restart]
  outcome: slow-shutdown
  at_most: 2

# What the published guide has added since.

- cause: It has no KRATOS traces.
  cases:
    - delivery/kratos/traces
    - delivery/trace-credentials/kratos-certificate
    - delivery/trace-credentials/kratos-certificate-ca-and-id
    - faults/lost-reply/kratos
    - faults/odd-reply/kratos
    - faults/outage/kratos
    - faults/partial-success/kratos
    - faults/refused-in-part/kratos
    - faults/retry-after/kratos
    - faults/revoked-key/kratos
    - faults/sigkill/kratos
    - faults/sigterm-in-outage/kratos
    - faults/sigterm-under-load/kratos
    - faults/size-limit/kratos
    - faults/status/kratos
    - security/rotation/certificates
  outcome: unsupported
  at_most: 1
- cause: It always names a client certificate for remote write, so a `caFile` alone cannot start.
  cases: [delivery/*/metrics/ca-only]
  outcome: unsupported
  at_most: 1
- cause: &no-otel-token It sends every ServiceNow token as `lightstep-access-token`.
  cases: [delivery/trace-credentials/servicenow-otel-token]
  outcome: rejected
  kinds: *everyday-items
  at_most: 20
- cause: *no-otel-token
  cases: [delivery/trace-credentials/servicenow-otel-token]
  outcome: too-few-delivered
  at_most: 20
- cause: It has no federation settings, and always scrapes one fixed target.
  cases:
    - platform/federation/explicitly-off
    - platform/federation/off-by-default
    - platform/federation/own-target
  outcome: ignored-setting
  at_most: 1
