//! The cluster agent, which turns deployments into pods with a BYOO sidecar.
//!
//! Helm [`values`] become effective [`Settings`], and with those each workload becomes a
//! [`pod::Manifest`]. The caller plays the kubelet: it runs the pods and says how that went.
//!
//! ```no_run
//! # use byoo_agent::{Agent, Config, values::Values};
//! # async fn example(api: byoo_api::Server) -> Result<(), Box<dyn std::error::Error>> {
//! let settings = Values::default().settings()?;
//! let (agent, mut launches) = Agent::start(api.agent_client(), Config::new(settings)).await?;
//! while let Some(launch) = launches.recv().await {
//!     if let Some(collector) = launch.manifest.collector() {
//!         std::fs::write("accounts-secrets.json", launch.secrets.current())?;
//!         println!("{:?} {:?} {:?}", collector.args, collector.env, collector.mounts);
//!     }
//!     launch.started().await?; // or `launch.failed(reason)`
//!     launch.withdrawn().await;
//! }
//! # Ok(()) }
//! ```

mod access;
mod agent;
mod cluster;
mod endpoints;
mod federation;
pub mod forwarder;
mod gates;
mod launch;
mod merge;
mod monitor;
mod operator;
mod otel_config;
pub mod pod;
mod quantity;
mod reconcile;
mod reporter;
mod resources;
mod shared;
mod traces;
pub mod values;

pub use agent::{Agent, Config, StartError};
pub use cluster::Cluster;
pub use gates::{Gate, Gates};
pub use launch::{AccountsSecrets, Launch};
pub use otel_config::TracingError;
pub use quantity::Quantity;
pub use values::Settings;
