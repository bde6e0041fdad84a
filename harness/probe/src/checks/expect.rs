//! Sends a check's request, makes sure that a failure is that request's own, and judges the answer.

use crate::answer::{Answer, Disposition};
use crate::payload::Payload;
use crate::rule::{Cause, Failure, Judgement, NotPassed, fail, unclear};
use crate::sender::Via;
use crate::signal_probe::SignalProbe;

/// Sends a valid request, and requires that all of it is taken.
pub async fn send_valid(probe: &mut SignalProbe<'_>, payload: Payload) -> Judgement {
    let doubted = [Disposition::Failed, Disposition::Refused];
    let answer = confirmed(probe, Via::Usual, payload, &doubted).await?;
    accepted(probe, &answer)
}

/// The endpoint's settled answer to a request that it may well refuse.
pub async fn invalid_answer(
    probe: &mut SignalProbe<'_>,
    via: Via<'_>,
    payload: Payload,
) -> Result<Answer, NotPassed> {
    confirmed(probe, via, payload, &[Disposition::Failed]).await
}

/// A `doubted` answer stands only if it comes again, both before and after a plain request that
/// succeeds. So an endpoint that fails every second request is not blamed on this one's content.
async fn confirmed(
    probe: &mut SignalProbe<'_>,
    via: Via<'_>,
    payload: Payload,
    doubted: &[Disposition],
) -> Result<Answer, NotPassed> {
    let request = probe.sender.prepare(via, payload)?;
    let mut answer = followed(probe.sender.send(&request).await?)?;
    let was_retried = probe.sender.policy.collector_retries(&answer);
    for after_control in [false, true].into_iter().skip(was_retried.into()) {
        if !doubted.contains(&probe.sender.disposition(&answer)) {
            break;
        }
        if after_control {
            control(probe).await?;
        }
        let again = followed(probe.sender.send(&request).await?)?;
        match [&answer, &again].map(|answer| probe.sender.disposition(answer)) {
            // The refusal stands, and it is the failure that came by chance.
            [Disposition::Refused, Disposition::Failed] => probe.sender.note_sporadic(&again),
            [before, now] if before == now => answer = again,
            _ => {
                probe.sender.note_sporadic(&answer);
                probe.sender.has_resent |= !answer.is_busy();
                answer = again;
            }
        }
    }
    unless_busy(answer)
}

/// Requires that the endpoint still takes a plain request, in two tries. If not, it gets no more.
async fn control(probe: &mut SignalProbe<'_>) -> Result<(), NotPassed> {
    let mut answer = Answer::NotSent;
    for _ in 0..2 {
        let payload = Payload { content: "one item, as a control".into(), ..probe.sample()? };
        let request = probe.sender.prepare(Via::Usual, payload)?;
        answer = followed(probe.sender.send(&request).await?)?;
        if probe.sender.is_accepted(&answer) {
            return Ok(());
        }
        probe.sender.note_sporadic(&answer);
    }
    probe.sender.blocked = Some("the endpoint stopped taking requests".into());
    Err(unclear(format!("a plain request then failed too, with {answer}")))
}

/// The answer, unless it is a redirect that the probe may not follow.
pub fn followed(answer: Answer) -> Result<Answer, NotPassed> {
    let Answer::Elsewhere(origin) = &answer else { return Ok(answer) };
    let advice = if origin.starts_with("http:") {
        "in the clear. The probe goes there only from a plain HTTP endpoint, with --allow-redirect"
    } else {
        "too. If that is meant, give --allow-redirect"
    };
    Err(unclear(format!(
        "it redirects to {origin}. The Collector would follow, and send the credential there {advice}"
    )))
}

/// The answer, unless it only says to come back later.
pub fn unless_busy(answer: Answer) -> Result<Answer, NotPassed> {
    if !answer.is_busy() {
        return Ok(answer);
    }
    Err(unclear(format!(
        "the endpoint stayed busy ({answer}). If its limit on a burst is below this request's size, the request never passes"
    )))
}

/// Requires that all of a request was taken.
pub fn accepted(probe: &SignalProbe<'_>, answer: &Answer) -> Judgement {
    let (remark, cause) = match (probe.sender.disposition(answer), answer) {
        (Disposition::Accepted, _) => return Ok(String::new()),
        (Disposition::Partial(count), _) => (format!(", with {count} rejected"), Cause::Declined),
        // Azure declines a request's only items with 400, and its usual counts.
        (Disposition::Refused, _)
            if answer.status() == Some(400) && answer.json()["itemsAccepted"] == 0 =>
        {
            (String::new(), Cause::Declined)
        }
        (_, Answer::Late(_)) => (String::new(), Cause::Timeout),
        (Disposition::Refused | Disposition::Failed, _) => (String::new(), Cause::Rule),
    };
    Err(NotPassed::Fail(Failure {
        detail: format!("it got {answer}{remark}"),
        cause,
        ..Failure::default()
    }))
}

/// Requires that a request was refused as the sender's fault.
pub fn refused(probe: &SignalProbe<'_>, answer: &Answer) -> Judgement {
    match probe.sender.disposition(answer) {
        Disposition::Refused => Ok(String::new()),
        Disposition::Failed => {
            Err(fail(format!("it got {answer}, which does not say that the request is at fault")))
        }
        Disposition::Accepted | Disposition::Partial(_) => {
            Err(fail(format!("it was acknowledged with {answer}")))
        }
    }
}

/// Requires that a request was taken or refused for good, whichever the endpoint prefers.
pub fn settled(probe: &SignalProbe<'_>, answer: &Answer) -> Judgement {
    match probe.sender.disposition(answer) {
        Disposition::Failed => refused(probe, answer),
        Disposition::Refused => Ok(format!("refused with {answer}")),
        Disposition::Accepted | Disposition::Partial(_) => {
            Ok(format!("acknowledged with {answer}"))
        }
    }
}
