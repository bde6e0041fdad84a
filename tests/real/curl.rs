//! The API as `curl` and `jq` see it.

use crate::support::Folder;
use crate::support::up::Up;

const CURL: &str = r#"curl -s --fail-with-body -H "Authorization: Bearer ${NVCF_TOKEN}" -H "Content-Type: application/json""#;

#[test]
#[ignore = "needs curl and jq"]
fn each_route_of_the_guide_works() {
    let folder = Folder::new();
    folder.write(
        "endpoint.json",
        r#"{ "provider": "OTEL_COLLECTOR", "protocol": "HTTP", "endpoint": "https://otel.tenant.test:4318",
             "types": ["LOGS", "METRICS", "TRACES"], "secret": { "name": "by-curl", "value": "first-token" } }"#,
    );
    let up = Up::start(&folder, &[]);
    let call = |method: &str, path: &str, rest: &str| {
        up.shell(&format!(r#"{CURL} -X {method} "${{NVCF_API_URL}}{path}" {rest}"#))
    };

    // A gateway without TLS routes by the Host header.
    let created = call(
        "POST",
        "/v2/nvcf/telemetries",
        r#"-H "Host: api.gateway.test" -d @endpoint.json | jq ."#,
    );
    let id = created.exits(0).json()["telemetry"]["telemetryId"].as_str().unwrap().to_owned();
    let one = format!("/v2/nvcf/telemetries/{id}");
    assert_eq!(
        call("GET", "/v2/nvcf/telemetries", "").exits(0).json()["telemetries"][0]["name"],
        "by-curl"
    );
    assert!(!call("GET", &one, "").exits(0).says(&[&id]).stdout.contains("first-token"));
    let update =
        r#"-d '{"secret": {"name": "by-curl", "value": "second-token"}}' -w '%{http_code}'"#;
    assert_eq!(call("PUT", &format!("/v2/nvcf/secrets/telemetries/{id}"), update).stdout, "204");

    let task = serde_json::json!({
        "name": "tune", "containerImage": "registry.test/tune:1", "resultHandlingStrategy": "NONE",
        "gpuSpecification": { "gpu": "H100", "instanceType": "small" },
        "telemetries": { "logsTelemetryId": id, "metricsTelemetryId": id, "tracesTelemetryId": id },
    });
    let created = call("POST", "/v1/nvct/tasks", &format!("-d '{task}'")).exits(0).json();
    assert_eq!(created["task"]["telemetries"], task["telemetries"]);
    up.announces("otel.tenant.test:4318: no mock answers here");

    assert_eq!(call("DELETE", &one, "-w '%{http_code}'").stdout, "204");
    assert_eq!(call("GET", &one, "").json()["status"], 404);
}
