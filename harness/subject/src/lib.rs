//! Runs the collector under test, in a [`Pod`] of its own.

mod address;
mod command;
mod config;
pub mod container;
mod error;
mod output;
pub mod overlay;
mod pod;
mod poller;
mod process;
pub mod reaper;
mod renderer;
mod secrets;
mod spec;
mod store;
mod subject;
pub mod supervision;
mod validation;
mod written_files;

pub use self::address::PodAddress;
pub use self::command::ROLE_VARIABLE;
pub use self::config::Config;
pub use self::error::PodError;
pub use self::output::log_tail;
pub use self::pod::{Pod, PodHistory};
pub use self::poller::Poller;
pub use self::process::{Exit, GRACE_PERIOD, Process};
pub use self::renderer::{RenderError, Renderer};
pub use self::secrets::Secrets;
pub use self::spec::{PodSpec, SERVICE_ACCOUNT_TOKEN};
pub use self::store::{RealStore, StoreError, StoreKind};
pub use self::subject::{Subject, UnknownSubject};
pub use self::validation::Validation;
pub use self::written_files::WrittenFile;
