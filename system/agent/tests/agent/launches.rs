use byoo_agent::values::Values;
use byoo_agent::{Agent, Config, Launch};
use byoo_api::model::{
    DeploymentRequest, FunctionRequest, FunctionStatus, Secret, TaskRequest, TaskStatus,
    TelemetryIds, TelemetryRequest, Variable,
};
use byoo_api::{Client, Server};
use byoo_contract::launch::Shape;
use byoo_contract::{Protocol, Provider, SecretValue, Signal};
use tokio::sync::mpsc::UnboundedReceiver;

const WITH_FORWARDER: &str = "global: { nvcaOperator: { byooFluentBit: { enabled: true } } }";

struct Cluster {
    client: Client,
    launches: UnboundedReceiver<Launch>,
    ids: TelemetryIds,
    _running: (Server, Agent),
}

fn token(text: &str) -> SecretValue {
    SecretValue::Text(text.into())
}

/// A cluster, and an account with logs going to Splunk and, over gRPC, traces to ServiceNow.
async fn cluster(values: &Values) -> Cluster {
    let server = Server::start(byoo_api::Config::default()).await.unwrap();
    let (agent, launches) =
        Agent::start(server.agent_client(), Config::new(values.settings().unwrap())).await.unwrap();
    let (client, mut ids) = (server.client(), TelemetryIds::default());
    for (name, provider, endpoint, protocol) in [
        ("hec", Provider::Splunk, "https://hec.splunk.test", Protocol::Http),
        ("snow", Provider::ServiceNow, "ingest.lightstep.test:443", Protocol::Grpc),
    ] {
        let request =
            TelemetryRequest::new(name, provider, endpoint, provider.signals(), &token("first"));
        let telemetry =
            client.create_telemetry(&TelemetryRequest { protocol, ..request }).await.unwrap();
        ids.attach(provider.signals()[0], telemetry.telemetry_id);
    }
    Cluster { client, launches, ids, _running: (server, agent) }
}

impl Cluster {
    async fn deploy(&mut self, request: &FunctionRequest) -> Launch {
        let function = self.client.create_function(request).await.unwrap();
        self.client.deploy(function.version(), &DeploymentRequest::default()).await.unwrap();
        self.launches.recv().await.unwrap()
    }

    async fn task(&mut self, shape: Shape) -> Launch {
        self.client.create_task(&TaskRequest::new("Fine_tune", shape, self.ids)).await.unwrap();
        self.launches.recv().await.unwrap()
    }
}

fn described(launch: &Launch) -> String {
    let mut yaml = serde_saphyr::to_string(&launch.manifest)
        .unwrap()
        .replace(&launch.workload.id.to_string(), "ID");
    if let Some(it) = launch.workload.function {
        yaml = yaml
            .replace(&it.function_id.to_string(), "FUNCTION")
            .replace(&it.version_id.to_string(), "VERSION");
    }
    yaml
}

#[tokio::test]
async fn a_container_function_has_its_sidecars_in_its_own_pod() {
    let mut cluster = cluster(&Values::from_stack_yaml(WITH_FORWARDER).unwrap()).await;
    let launch = cluster.deploy(&FunctionRequest::new("llm", Shape::Container, cluster.ids)).await;
    insta::assert_snapshot!(described(&launch));
}

#[tokio::test]
async fn a_helm_task_has_its_sidecars_behind_a_service() {
    let values = Values::from_operator_yaml(include_str!("operator-values.yaml")).unwrap();
    insta::assert_snapshot!(described(&cluster(&values).await.task(Shape::Helm).await));
}

#[tokio::test]
async fn sidecars_come_only_with_the_endpoints_that_need_them() {
    let mut cluster = cluster(&Values::from_stack_yaml(WITH_FORWARDER).unwrap()).await;
    let traces_only = TelemetryIds { logs: None, ..cluster.ids };
    for (ids, expected) in [
        (TelemetryIds::default(), &["inference", "utils"][..]),
        (traces_only, &["inference", "utils", "byoo-otel-collector"]),
    ] {
        let launch = cluster.deploy(&FunctionRequest::new("llm", Shape::Container, ids)).await;
        assert_eq!(
            launch.manifest.containers().map(|(_, it)| it.name).collect::<Vec<_>>(),
            expected
        );
    }
}

#[tokio::test]
async fn the_tenants_variables_win_except_empty_ones_in_a_chart() {
    let mut cluster = cluster(&Values::default()).await;
    let (own, empty) = ("OTEL_EXPORTER_OTLP_LOGS_ENDPOINT", "OTEL_EXPORTER_OTLP_LOGS_PROTOCOL");
    for (shape, expected) in [(Shape::Container, ""), (Shape::Helm, "http")] {
        let variables = [(own, "http://mine.test"), (empty, "")]
            .map(|(key, value)| Variable { key: key.into(), value: value.into() });
        let request = FunctionRequest {
            container_environment: Some(variables.into()),
            ..FunctionRequest::new("llm", shape, cluster.ids)
        };
        let launch = cluster.deploy(&request).await;
        let env = &launch.manifest.workload().env;
        assert_eq!((&env[own][..], &env[empty][..]), ("http://mine.test", expected));
    }
}

#[tokio::test]
async fn a_function_is_active_from_its_start_until_it_is_undeployed() {
    let mut cluster = cluster(&Values::default()).await;
    let launch = cluster.deploy(&FunctionRequest::new("llm", Shape::Container, cluster.ids)).await;
    let version = launch.workload.function.unwrap();
    launch.started().await.unwrap();
    assert_eq!(cluster.client.function(version).await.unwrap().status, FunctionStatus::Active);
    cluster.client.undeploy(version).await.unwrap();
    launch.withdrawn().await;
    launch.failed("a late report").await.unwrap();
    assert_eq!(cluster.client.function(version).await.unwrap().status, FunctionStatus::Inactive);
}

#[tokio::test]
async fn a_running_task_gets_new_secrets_and_keeps_deleted_ones() {
    let mut cluster = cluster(&Values::default()).await;
    let mut launch = cluster.task(Shape::Container).await;
    assert_eq!(launch.secrets.current(), r#"{"hec":"first","snow":"first"}"#);
    let id = |wanted| cluster.ids.attached().find(|(signal, _)| *signal == wanted).unwrap().1;
    cluster.client.delete_telemetry(id(Signal::Traces)).await.unwrap();
    cluster
        .client
        .update_secret(id(Signal::Logs), Secret::new("hec", &token("second")))
        .await
        .unwrap();
    assert_eq!(launch.secrets.changed().await.unwrap(), r#"{"hec":"second","snow":"first"}"#);

    launch.completed().await.unwrap();
    assert_eq!(launch.secrets.changed().await, None);
    assert_eq!(
        cluster.client.task(launch.workload.id).await.unwrap().status,
        TaskStatus::Completed
    );
}
