//! The checks, in the order in which they run. Each file holds its rules beside their checks.

mod auth;
mod contact;
mod diagnosis;
mod expect;
mod limits;
mod pacing;
mod remote_write;
mod replies;
mod requests;
mod storage;
mod traffic;

use std::str::FromStr;

use crate::rule::Rule;
use crate::signal_probe::SignalProbe;

/// Every rule, in the order in which they are checked.
pub fn rules() -> impl Iterator<Item = &'static Rule> + Clone {
    let groups = [
        diagnosis::STEPS,
        contact::RULES,
        replies::RULES,
        auth::RULES,
        traffic::RULES,
        pacing::RULES,
        requests::RULES,
        remote_write::RULES,
        limits::RULES,
        storage::RULES,
    ];
    groups.into_iter().flatten().copied()
}

/// The id of a check, or a group of checks.
#[derive(Debug, Clone)]
pub struct CheckName(pub String);

impl FromStr for CheckName {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let name = name.trim();
        if rules().any(|rule| rule.is_named(name)) {
            return Ok(Self(name.into()));
        }
        Err(match byoo_input::nearest(name, rules().map(|rule| rule.id)) {
            Some(id) => format!("no check has this id; did you mean `{id}`?"),
            None => "no check has this id; `--dry-run --format json` lists them".into(),
        })
    }
}

pub(crate) async fn run(probe: &mut SignalProbe<'_>) {
    let first = contact::run(probe).await;
    replies::run(probe, first.as_ref()).await;
    auth::run(probe).await;
    traffic::run(probe).await;
    pacing::run(probe).await;
    requests::run(probe).await;
    remote_write::run(probe).await;
    limits::run(probe).await;
    pacing::run_last(probe).await;
    storage::run(probe).await;
}
