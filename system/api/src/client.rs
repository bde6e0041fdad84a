//! A typed client, for the command line, the agent and the harness.

use std::time::Duration;

use byoo_wire::transport::{describe, install_crypto_provider};
use http::{HeaderValue, Method, StatusCode, header};
use reqwest::{RequestBuilder, Response, Url};
use serde::Serialize;
use serde::de::DeserializeOwned;
use uuid::Uuid;

use crate::Problem;
use crate::model::{
    Assignments, Deployment, DeploymentReply, DeploymentRequest, Function, FunctionReply,
    FunctionVersion, Key, KeyRequest, Progress, Secret, SecretUpdate, Task, TaskReply,
    TelemetriesReply, Telemetry, TelemetryReply, TelemetryRequest,
};

const TIMEOUT: Duration = Duration::from_mins(1);
const TELEMETRIES: &str = "/v2/nvcf/telemetries";
const TASKS: &str = "/v1/nvct/tasks";

/// Why a call did not succeed.
#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    /// The base URL is unusable.
    #[error("`{0}` is not an http:// or https:// URL")]
    BadUrl(String),
    /// The token cannot be sent.
    #[error("the token is empty or has characters that an HTTP header cannot carry")]
    BadToken,
    /// No usable reply came.
    #[error("{}", describe(.0))]
    Transport(#[from] reqwest::Error),
    /// The API said no.
    #[error("API error {}: {detail}", status.as_u16())]
    Refused {
        /// The reply's status.
        status: StatusCode,
        /// The problem's `detail`, or the body if it is not a problem document.
        detail: String,
    },
}

/// One base URL and one credential. Clones share their connections.
#[derive(Debug, Clone)]
pub struct Client {
    http: reqwest::Client,
    url: String,
    authorization: HeaderValue,
}

type Outcome<T> = Result<T, ClientError>;

impl Client {
    /// A client of the API at `url`.
    pub fn new(url: &str, token: &str) -> Outcome<Self> {
        install_crypto_provider();
        // A redirect would hand the body, and so a secret, to another host.
        let builder =
            reqwest::Client::builder().timeout(TIMEOUT).redirect(reqwest::redirect::Policy::none());
        let builder = match Url::parse(url).as_ref().map(Url::scheme) {
            Ok("https") => builder,
            // No proxy gets to read a token in the clear, and no time goes on loading roots.
            Ok("http") => builder.no_proxy().tls_certs_only([]),
            _ => return Err(ClientError::BadUrl(url.into())),
        };
        let url = url.trim().trim_end_matches('/').into();
        Ok(Self { http: builder.build()?, url, authorization: bearer(token)? })
    }

    /// The same API with another credential.
    pub fn with_token(&self, token: &str) -> Outcome<Self> {
        Ok(Self { authorization: bearer(token)?, ..self.clone() })
    }

    /// The base URL, without a trailing slash.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The connections underneath, which add no credential.
    pub fn http(&self) -> &reqwest::Client {
        &self.http
    }

    /// An authenticated request for any route.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http
            .request(method, format!("{}{path}", self.url))
            .header(header::AUTHORIZATION, &self.authorization)
    }

    /// Registers an endpoint.
    pub async fn create_telemetry(&self, request: &TelemetryRequest) -> Outcome<Telemetry> {
        Ok(read::<TelemetryReply>(self.request(Method::POST, TELEMETRIES).json(request))
            .await?
            .telemetry)
    }

    /// Lists the account's endpoints.
    pub async fn telemetries(&self) -> Outcome<Vec<Telemetry>> {
        Ok(self.get::<TelemetriesReply>(TELEMETRIES).await?.telemetries)
    }

    /// Reads one endpoint.
    pub async fn telemetry(&self, id: Uuid) -> Outcome<Telemetry> {
        Ok(self.get::<TelemetryReply>(&format!("{TELEMETRIES}/{id}")).await?.telemetry)
    }

    /// Deletes an endpoint and its secret.
    pub async fn delete_telemetry(&self, id: Uuid) -> Outcome<()> {
        self.delete(&format!("{TELEMETRIES}/{id}")).await
    }

    /// Replaces an endpoint's secret. The secret's name must be the endpoint's.
    pub async fn update_secret(&self, id: Uuid, secret: Secret) -> Outcome<()> {
        let request = self.request(Method::PUT, &format!("/v2/nvcf/secrets/telemetries/{id}"));
        send(request.json(&SecretUpdate { secret })).await.map(drop)
    }

    /// Creates a function from a [`FunctionRequest`](crate::model::FunctionRequest) or its JSON.
    pub async fn create_function(&self, request: &impl Serialize) -> Outcome<Function> {
        Ok(read::<FunctionReply>(self.request(Method::POST, "/v2/nvcf/functions").json(request))
            .await?
            .function)
    }

    /// Reads a function version.
    pub async fn function(&self, version: FunctionVersion) -> Outcome<Function> {
        Ok(self.get::<FunctionReply>(&function_path("", version)).await?.function)
    }

    /// Deletes a function version.
    pub async fn delete_function(&self, version: FunctionVersion) -> Outcome<()> {
        self.delete(&function_path("", version)).await
    }

    /// Asks for a function version to be deployed.
    pub async fn deploy(
        &self,
        version: FunctionVersion,
        request: &DeploymentRequest,
    ) -> Outcome<Deployment> {
        let request =
            self.request(Method::POST, &function_path("/deployments", version)).json(request);
        Ok(read::<DeploymentReply>(request).await?.deployment)
    }

    /// Reads a function version's deployment.
    pub async fn deployment(&self, version: FunctionVersion) -> Outcome<Deployment> {
        Ok(self.get::<DeploymentReply>(&function_path("/deployments", version)).await?.deployment)
    }

    /// Stops a function version.
    pub async fn undeploy(&self, version: FunctionVersion) -> Outcome<()> {
        self.delete(&function_path("/deployments", version)).await
    }

    /// Creates and queues a task from a [`TaskRequest`](crate::model::TaskRequest) or its JSON.
    pub async fn create_task(&self, request: &impl Serialize) -> Outcome<Task> {
        Ok(read::<TaskReply>(self.request(Method::POST, TASKS).json(request)).await?.task)
    }

    /// Reads a task.
    pub async fn task(&self, id: Uuid) -> Outcome<Task> {
        Ok(self.get::<TaskReply>(&format!("{TASKS}/{id}")).await?.task)
    }

    /// Generates an API key.
    pub async fn generate_key(&self, request: &KeyRequest) -> Outcome<Key> {
        read(self.request(Method::POST, "/v1/keys").json(request)).await
    }

    /// For an agent: what should be running, as soon as it may differ from revision `after`.
    pub async fn assignments(&self, after: Option<u64>) -> Outcome<Assignments> {
        read(self.request(Method::GET, "/v1/cluster/workloads").query(&[("after", after)])).await
    }

    /// For an agent: says what became of a workload.
    pub async fn report(&self, workload: Uuid, progress: &Progress) -> Outcome<()> {
        let request =
            self.request(Method::PUT, &format!("/v1/cluster/workloads/{workload}/progress"));
        send(request.json(&serde_json::json!({ "progress": progress }))).await.map(drop)
    }

    async fn get<T: DeserializeOwned>(&self, path: &str) -> Outcome<T> {
        read(self.request(Method::GET, path)).await
    }

    async fn delete(&self, path: &str) -> Outcome<()> {
        send(self.request(Method::DELETE, path)).await.map(drop)
    }
}

fn bearer(token: &str) -> Outcome<HeaderValue> {
    let token = token.trim();
    let value = HeaderValue::try_from(format!("Bearer {token}")).ok();
    let mut value =
        value.filter(|_| !token.is_empty() && token.is_ascii()).ok_or(ClientError::BadToken)?;
    value.set_sensitive(true);
    Ok(value)
}

fn function_path(prefix: &str, version: FunctionVersion) -> String {
    format!("/v2/nvcf{prefix}/functions/{}/versions/{}", version.function_id, version.version_id)
}

async fn send(request: RequestBuilder) -> Outcome<Response> {
    let response = request.send().await?;
    let status = response.status();
    if status.is_success() {
        return Ok(response);
    }
    let body = response.text().await?;
    let detail = serde_json::from_str::<Problem>(&body).map_or(body, |problem| problem.detail);
    Err(ClientError::Refused { status, detail })
}

async fn read<T: DeserializeOwned>(request: RequestBuilder) -> Outcome<T> {
    Ok(send(request).await?.json().await?)
}
