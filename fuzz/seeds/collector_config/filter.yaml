error_mode: ignore
metric_conditions:
  - metric.name != "a" and not (resource.attributes["b"] == "c" or datapoint.attributes["d"] == nil)
  - IsMatch(metric.name, "^e.*")
