//! The NVCF and NVCT APIs for telemetry endpoints, functions and tasks, and their client.
//!
//! ```
//! # use byoo_api::{Config, Server, model::*};
//! # use byoo_contract::{Provider, SecretValue, Signal, launch::Shape};
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let server = Server::start(Config::default()).await?;
//! let client = server.client();
//! let (url, token) = ("https://hec.splunk.test", SecretValue::Text("hec-token".into()));
//! let request = TelemetryRequest::new("hec", Provider::Splunk, url, &[Signal::Logs], &token);
//! let telemetry = client.create_telemetry(&request).await?;
//!
//! let mut ids = TelemetryIds::default();
//! ids.attach(Signal::Logs, telemetry.telemetry_id);
//! let function = client.create_function(&FunctionRequest::new("llm", Shape::Container, ids)).await?;
//! let deployment = client.deploy(function.version(), &DeploymentRequest::default()).await?;
//! assert_eq!(deployment.function_status, FunctionStatus::Deploying);
//! # Ok(()) }
//! ```

mod app;
mod auth;
mod client;
mod error;
mod extract;
pub mod model;
mod openapi;
mod problem;
mod routes;
mod schemas;
pub mod scope;
mod server;
mod store;

pub use app::DEFAULT_ACCOUNT;
pub use auth::shows_token;
pub use client::{Client, ClientError};
pub use error::StartError;
pub use extract::parse_json;
pub use problem::Problem;
pub use server::{Config, Server};
