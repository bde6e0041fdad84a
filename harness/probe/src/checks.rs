//! The checks, in the order in which they run. Each file holds its rules beside their checks.

mod auth;
mod contact;
mod remote_write;
mod replies;
mod requests;
mod storage;
mod traffic;

use super::answer::{Answer, Fate};
use super::lane::Lane;
use super::rule::{Judgement, Rule, require};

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

pub(super) async fn run(lane: &mut Lane<'_>) {
    let first = contact::run(lane).await;
    replies::run(lane, first.as_ref()).await;
    auth::run(lane).await;
    traffic::run(lane).await;
    requests::run(lane).await;
    remote_write::run(lane).await;
    storage::run(lane).await;
}

/// Requires that all of a request was taken.
fn accepted(lane: &Lane<'_>, answer: &Answer) -> Judgement {
    let fate = lane.fate(answer);
    require(fate == Fate::Accepted, || match fate {
        Fate::Partial(count) => format!("it got {answer}, with {count} rejected"),
        _ => format!("it got {answer}"),
    })
}

/// Requires that a request was refused as the sender's fault.
fn refused(lane: &Lane<'_>, answer: &Answer) -> Judgement {
    let fate = lane.fate(answer);
    require(fate == Fate::Refused, || match fate {
        Fate::Failed => format!("it got {answer}, which does not say that the request is at fault"),
        _ => format!("it was acknowledged with {answer}"),
    })
}

/// Requires that a request was taken or refused for good, whichever the endpoint prefers.
fn settled(lane: &Lane<'_>, answer: &Answer) -> Judgement {
    match lane.fate(answer) {
        Fate::Failed => refused(lane, answer),
        Fate::Refused => Ok(format!("refused with {answer}")),
        Fate::Accepted | Fate::Partial(_) => Ok(format!("acknowledged with {answer}")),
    }
}
