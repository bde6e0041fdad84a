name: a collector that dies is restarted
covers: [security.restart]
supervised: true
workload:
  send: { logs: 10 }
telemetry:
  - provider: SPLUNK
steps:
  - wait: { stored: 10 }
  - kill_collector
  - kill_collector
  - scrape: { port: 19090, has: { byoo_service_restart: 2, byoo_service_up: 1 } }
  - send: { logs: 10 }
expect:
  - delivered: { at_least: 20 }
  - shutdown: {}
