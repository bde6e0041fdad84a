use std::time::Duration;

use byoo_agent::values::Values;
use byoo_agent::{Agent, Config};
use byoo_api::Server;
use wiremock::matchers::{path, query_param};
use wiremock::{Mock, MockServer, ResponseTemplate};

async fn answer(target: &MockServer, status: u16) {
    target.reset().await;
    let probe = Mock::given(path("/federate"))
        .and(query_param("match[]", r#"{__name__="nvca_byoo_federation_probe"}"#));
    probe.respond_with(ResponseTemplate::new(status)).mount(target).await;
}

#[tokio::test]
async fn the_check_repeats_and_health_metrics_and_log_follow_it() {
    let (api, target) =
        (Server::start(byoo_api::Config::default()).await.unwrap(), MockServer::start().await);
    answer(&target, 503).await;
    let federation = format!("platformMetricsFederation: {{ target: '{}' }}", target.address());
    let yaml =
        format!("global: {{ nvcaOperator: {{ byoo: {{ otelCollector: {{ {federation} }} }} }} }}");
    let settings = Values::from_stack_yaml(&yaml).unwrap().settings().unwrap();
    let config = Config {
        federation_check_interval: Duration::from_millis(10),
        token: Some("t".into()),
        ..Config::new(settings)
    };
    let (agent, _launches) = Agent::start(api.agent_client(), config).await.unwrap();
    let client = api.client();
    let page = async |path: &str| {
        client
            .http()
            .get(format!("{}{path}", agent.url()))
            .bearer_auth("t")
            .send()
            .await
            .unwrap()
            .text()
            .await
            .unwrap()
    };
    let becomes = async |state: &str| {
        let is_set =
            |line: &str| line.contains(&format!("state=\"{state}\"")) && line.ends_with(" 1");
        let poll = async {
            while !page("/metrics").await.lines().any(is_set) {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
        };
        tokio::time::timeout(Duration::from_mins(1), poll).await.unwrap();
    };

    becomes("unreachable").await;
    for shown in [page("/healthz").await, page("/logs").await] {
        assert!(
            shown.contains("byoo-platform-metrics-federation") && shown.contains("503"),
            "{shown}"
        );
    }
    answer(&target, 200).await;
    becomes("reachable").await;
    assert!(!page("/healthz").await.contains("unhealthy"));
}
