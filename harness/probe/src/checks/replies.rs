//! The form of a successful reply, and of one that takes only part of a request.

use byoo_wire::otlp::{self, Body, Point};

use super::contact::First;
use crate::answer::{Answer, Disposition, LONGEST_REPLY};
use crate::checks::expect::{invalid_answer, settled};
use crate::payload::JSON;
use crate::protocol::Protocol::{Azure, Datadog, Hec, OtlpGrpc, OtlpHttp, RemoteWrite};
use crate::record::Level::{Must, Tolerated};
use crate::record::VerdictScope::{Both, Conforms};
use crate::rule::{Judgement, NotPassed, Rule, fail, require};
use crate::sender::{Transcript, Via};
use crate::signal_probe::SignalProbe;

const STATUS: Rule = Rule {
    id: "reply.status",
    level: Tolerated,
    text: "Success has the protocol's own status and names its content type",
    scope: Conforms,
    consequence: "None for BYOO, which takes any 2xx. A stricter sender would count a failure.",
    fix: "Reply 200 with a Content-Type. For DATADOG, 202 will do too.",
};
const CONTENT_TYPE: Rule = Rule {
    id: "reply.content-type",
    level: Must,
    text: "A reply has the protocol's content type, which for OTLP is the request's",
    scope: Conforms,
    consequence: "A sender can miss a partial success, so that data is lost unnoticed.",
    fix: "Answer protobuf with protobuf, and JSON with JSON.",
};
const BODY: Rule = Rule {
    id: "reply.body",
    level: Must,
    text: "A reply's body is the protocol's own message, of at most 64 KiB",
    scope: Both,
    consequence: "BYOO counts stored data as failed, or cannot learn what was rejected.",
    fix: "Reply with the protocol's success message and nothing else.",
};
const PARTIAL: Rule = Rule {
    id: "reply.partial",
    level: Must,
    text: "A request with one good and one bad item is settled at once, with counts that add up",
    scope: Conforms,
    consequence: "One bad item has its whole batch sent again for five minutes, so the rest is duplicated or lost.",
    fix: "Report a partial success, or refuse the request with a 4xx status.",
};

pub const RULES: &[&Rule] = &[&STATUS, &CONTENT_TYPE, &BODY, &PARTIAL];

type Judge = fn(&SignalProbe<'_>, &First) -> Judgement;

pub async fn run(probe: &mut SignalProbe<'_>, first: Option<&First>) {
    let protocol = probe.protocol;
    let judges: [(_, _, Judge); 3] = [
        (&STATUS, matches!(protocol, OtlpHttp | Hec | Datadog | Azure), status),
        (&CONTENT_TYPE, matches!(protocol, OtlpHttp | Hec | Azure), content_type),
        (&BODY, true, body),
    ];
    for (rule, _, judge) in judges.into_iter().filter(|(_, applies, _)| *applies) {
        probe
            .check(rule, async |probe| {
                let first =
                    first.ok_or_else(|| NotPassed::Inconclusive("there was no reply".into()))?;
                let Transcript { exchanges, request, .. } = &first.transcript;
                probe
                    .sender
                    .transcript
                    .exchanges
                    .extend(exchanges.last().filter(|last| last.reply.is_some()).cloned());
                probe.sender.transcript.request.clone_from(request);
                judge(probe, first)
            })
            .await;
    }
    if !matches!(protocol, Datadog | RemoteWrite) {
        probe.check(&PARTIAL, partial).await;
    }
}

fn status(probe: &SignalProbe<'_>, First { answer, .. }: &First) -> Judgement {
    if probe.protocol == Datadog {
        return require(matches!(answer.status(), Some(200 | 202)), || format!("it was {answer}"));
    }
    require(answer.status() == Some(200), || format!("it was {answer}"))?;
    require(!answer.media_type().is_empty(), || "it had no Content-Type".into())
}

fn content_type(probe: &SignalProbe<'_>, First { payload, answer, .. }: &First) -> Judgement {
    let expected = if probe.protocol == OtlpHttp { payload.content_type() } else { JSON };
    let actual = answer.media_type();
    require(actual == expected || (actual.is_empty() && answer.body().is_empty()), || {
        format!("it was `{}`, not `{expected}`", probe.sender.quote(&actual))
    })
}

fn body(probe: &SignalProbe<'_>, First { answer, .. }: &First) -> Judgement {
    require(answer.body().len() <= LONGEST_REPLY, || {
        "it is longer than 64 KiB, or never ends".into()
    })?;
    let (holds, expected) = match probe.protocol {
        // The Collector reads the body as what it claims to be, and ignores any other type.
        OtlpHttp | OtlpGrpc => (
            answer.encoding().is_none_or(|encoding| {
                otlp::Reply::decode(probe.signal, encoding, answer.body()).is_ok()
            }),
            "an export response",
        ),
        Hec => (answer.json()["code"].is_i64(), "JSON with a `code`"),
        Azure => (answer.json()["itemsAccepted"] == 1, "JSON in which `itemsAccepted` is 1"),
        Datadog | RemoteWrite => (true, ""),
    };
    require(holds, || format!("it is not {expected}"))
}

async fn partial(probe: &mut SignalProbe<'_>) -> Judgement {
    const CONTENT: &str = "one good item and one bad one";
    let good = probe.sample()?;
    let payload = match probe.protocol {
        Hec => good.with_body(CONTENT, [&good.body[..], br#"{"event":""}"#].concat()),
        Azure => {
            let bad = String::from_utf8_lossy(&good.body).replace("baseType", "noType");
            good.with_body(CONTENT, [&good.body, bad.as_bytes()].concat())
        }
        _ => {
            let ids = probe.items.one().start..probe.items.one().end;
            let mut items: Vec<_> = probe.items.get(ids).collect();
            items.last_mut().into_iter().for_each(|item| make_invalid(&mut item.body));
            let request = otlp::encode_items(probe.signal, items);
            let json = || otlp::json::request_from_admitted(probe.signal, &request);
            good.with_body(CONTENT, if good.is_json() { json() } else { request.clone() })
        }
    };
    let answer = invalid_answer(probe, Via::Usual, payload).await?;
    add_up(probe, &answer)?;
    settled(probe, &answer)
}

/// Makes an item one that many backends reject: without a span id, or from 1970.
fn make_invalid(body: &mut Body) {
    match body {
        Body::Log(log) => log.time_unix_nano = 1,
        Body::Span(span) => span.span_id.clear(),
        Body::Point(it) => {
            if let Point::Gauge(point) = &mut it.point {
                (point.start_time_unix_nano, point.time_unix_nano) = (0, 1);
            }
        }
    }
}

fn add_up(probe: &SignalProbe<'_>, answer: &Answer) -> Judgement {
    match probe.sender.disposition(answer) {
        Disposition::Partial(count) if !(1..=2).contains(&count) => {
            Err(fail(format!("the reply says that {count} of 2 items were rejected")))
        }
        _ => Ok(String::new()),
    }
}
