//! What checks commonly require of an answer.

use crate::answer::{Answer, Disposition};
use crate::payload::Payload;
use crate::rule::{Judgement, require};
use crate::signal_probe::SignalProbe;

/// Requires that all of a request was taken.
pub fn accepted(probe: &SignalProbe<'_>, answer: &Answer) -> Judgement {
    let disposition = probe.disposition(answer);
    require(disposition == Disposition::Accepted, || match disposition {
        Disposition::Partial(count) => format!("it got {answer}, with {count} rejected"),
        _ => format!("it got {answer}"),
    })
}

/// Requires that a request was refused as the sender's fault.
pub fn refused(probe: &SignalProbe<'_>, answer: &Answer) -> Judgement {
    let disposition = probe.disposition(answer);
    require(disposition == Disposition::Refused, || match disposition {
        Disposition::Failed => {
            format!("it got {answer}, which does not say that the request is at fault")
        }
        _ => format!("it was acknowledged with {answer}"),
    })
}

/// Requires that a request was taken or refused for good, whichever the endpoint prefers.
pub fn settled(probe: &SignalProbe<'_>, answer: &Answer) -> Judgement {
    match probe.disposition(answer) {
        Disposition::Failed => refused(probe, answer),
        Disposition::Refused => Ok(format!("refused with {answer}")),
        Disposition::Accepted | Disposition::Partial(_) => {
            Ok(format!("acknowledged with {answer}"))
        }
    }
}

/// Sends a valid request, and requires that all of it is taken.
pub async fn send_valid(probe: &mut SignalProbe<'_>, payload: &Payload) -> Judgement {
    let answer = probe.sender.send(payload).await?;
    accepted(probe, &answer)
}
