actions: [{ action: insert, key: "$$a", value: "${env:AB:-unknown}${env:C:-d}" }]
