//! Request and reply bodies, with the rules that need no stored state.

mod account;
mod attachment;
mod cluster;
mod deployment;
mod function;
mod key;
mod package;
mod secret;
mod task;
mod telemetry;

pub use account::*;
pub use attachment::*;
pub use cluster::*;
pub use deployment::*;
pub use function::*;
pub use key::*;
pub use package::*;
pub use secret::*;
pub use task::*;
pub use telemetry::*;

/// Declares a body that wraps its content in one key, as every reply does.
macro_rules! envelope {
    ($name:ident { $key:ident: $($content:tt)+ }) => {
        #[doc = concat!("A body with the one key `", stringify!($key), "`.")]
        #[derive(Debug, Clone, serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
        pub struct $name {
            /// The content.
            pub $key: $($content)+,
        }
    };
}

envelope!(AccountReply { account: Account });
envelope!(DeploymentReply { deployment: Deployment });
envelope!(FunctionReply { function: Function });
envelope!(FunctionsReply { functions: Vec<Function> });
envelope!(SecretUpdate { secret: Secret });
envelope!(TaskReply { task: Task });
envelope!(TelemetryReply { telemetry: Telemetry });
envelope!(TelemetriesReply { telemetries: Vec<Telemetry> });
