name: a release's Jobs and CronJobs each stay a series of their own
covers: [export.platform]
values:
  stack:
    global:
      nvcaOperator:
        byoo:
          otelCollector:
            platformMetricsFederation: { target: "vmsingle.monitoring.svc.cluster.local:8428" }
workload: { shape: helm }
telemetry:
  - provider: OTEL_COLLECTOR
    types: [METRICS]
expect:
  - platform: {}
  - metric: { name: kube_job_status_succeeded, by: job_name, sum: { migrate: 1, warm-up: 0 } }
  - metric: { name: kube_cronjob_status_active, by: cronjob, sum: { evaluate: 1, prune: 0 } }
