apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: byoo
spec:
  groups:
    - name: sidecar
      rules:
        - record: function:items_queued:rate5m
          expr: sum by (function_id) (rate(otelcol_exporter_queue_batch_send_size_sum[5m]))
        - alert: NothingQueued
          expr: function:items_queued:rate5m == 0
          for: 15m
        - alert: ExportFailing
          expr: rate({__name__=~"otelcol_exporter_send_failed_.+"}[5m]) > 0
