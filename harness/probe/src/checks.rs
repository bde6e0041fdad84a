//! The checks, in the order in which they run. Each file holds its rules beside their checks.

mod auth;
mod contact;
mod expect;
mod remote_write;
mod replies;
mod requests;
mod storage;
mod traffic;

use crate::rule::Rule;
use crate::signal_probe::SignalProbe;

/// Every rule, by group.
pub const RULES: [&[&Rule]; 7] = [
    contact::RULES,
    replies::RULES,
    auth::RULES,
    traffic::RULES,
    requests::RULES,
    remote_write::RULES,
    storage::RULES,
];

pub(super) async fn run(probe: &mut SignalProbe<'_>) {
    let first = contact::run(probe).await;
    replies::run(probe, first.as_ref()).await;
    auth::run(probe).await;
    traffic::run(probe).await;
    requests::run(probe).await;
    remote_write::run(probe).await;
    storage::run(probe).await;
}
