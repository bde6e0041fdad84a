//! Sees one request through to its end.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::retry::Backoff;
use super::{State, Waiting};
use crate::exporter::{Request, Verdict};

/// While shutting down there is no time for long waits, unless the vendor asks for one.
const HURRIED: Duration = Duration::from_millis(500);

pub async fn deliver(mut waiting: Waiting) {
    let state = waiting.state.clone();
    state.in_flight.add(1);
    while let Some(part) = waiting.parts.pop() {
        deliver_part(&state, &mut waiting, part).await;
    }
    state.in_flight.subtract(1);
}

async fn deliver_part(state: &State, waiting: &mut Waiting, mut request: Request) {
    let (began, mut backoff) = (Instant::now(), Backoff::new(state.retry));
    loop {
        let link = state.link.lock().clone();
        let (after, reason) = match link.attempt(&request).await {
            Verdict::Accepted => return waiting.succeed(request.items),
            // The credential may have been revoked while this attempt was on its way.
            Verdict::Unauthorized { .. } if !Arc::ptr_eq(&link, &state.link.lock()) => continue,
            Verdict::Unauthorized { reason } | Verdict::Refused { reason } => {
                return waiting.fail(request.items, &reason);
            }
            Verdict::TooLarge => {
                let Some([first, second]) = link.halve(&request) else {
                    return waiting.fail(request.items, "it is too large for the destination");
                };
                waiting.succeed(request.items.saturating_sub(first.items + second.items));
                return waiting.parts.extend([second, first]);
            }
            Verdict::Partial { failed, retry, reason } => {
                let again = retry.as_ref().map_or(0, |rest| rest.items).min(request.items);
                let failed = failed.min(request.items - again);
                waiting.succeed(request.items - again - failed);
                if failed > 0 {
                    waiting.fail(failed, &reason);
                }
                let Some(rest) = retry else { return };
                request = rest;
                (Duration::ZERO, reason)
            }
            Verdict::Retry { after, reason } => (after.unwrap_or_default(), reason),
        };
        let Some(wait) = backoff.next(began.elapsed(), after, rand::random()) else {
            return waiting.fail(request.items, &format!("no retries are left after: {reason}"));
        };
        let (exporter, reason) = (state.id.as_str(), &*reason);
        tracing::info!(exporter, reason, ?wait, "Exporting failed. Will retry the request.");
        let hurried = sleep(after.max(HURRIED));
        tokio::select! {
            () = sleep(wait) => {}
            ((), ()) = futures::future::join(state.around.draining.cancelled(), hurried) => {}
        }
    }
}
