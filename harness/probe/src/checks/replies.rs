//! The form of a successful reply, and of one that takes only part of a request.

use byoo_wire::otlp::{self, Body, Point};

use super::contact::First;
use super::settled;
use crate::answer::{Answer, Fate, LONGEST_REPLY};
use crate::lane::Lane;
use crate::parcel::JSON;
use crate::record::Level::{Must, Tolerated};
use crate::record::Stake::{Both, Conforms};
use crate::rule::{Judgement, Rule, Shortfall, require};
use crate::target::Protocol::{Azure, Datadog, Hec, OtlpGrpc, OtlpHttp, RemoteWrite};

const STATUS: Rule = Rule {
    id: "reply.status",
    level: Tolerated,
    text: "Success has the protocol's own status and names its content type",
    stake: Conforms,
    consequence: "None for BYOO, which takes any 2xx. A stricter sender would count a failure.",
    fix: "Reply 200 with a Content-Type. For DATADOG, 202 will do too.",
};
const CONTENT_TYPE: Rule = Rule {
    id: "reply.content-type",
    level: Must,
    text: "A reply has the protocol's content type, which for OTLP is the request's",
    stake: Conforms,
    consequence: "A sender can miss a partial success, so that data is lost unnoticed.",
    fix: "Answer protobuf with protobuf, and JSON with JSON.",
};
const BODY: Rule = Rule {
    id: "reply.body",
    level: Must,
    text: "A reply's body is the protocol's own message, of at most 64 KiB",
    stake: Both,
    consequence: "BYOO counts stored data as failed, or cannot learn what was rejected.",
    fix: "Reply with the protocol's success message and nothing else.",
};
const PARTIAL: Rule = Rule {
    id: "reply.partial",
    level: Must,
    text: "A request with one good and one bad item is settled at once, with counts that add up",
    stake: Conforms,
    consequence: "One bad item has its whole batch sent again for five minutes, so the rest is duplicated or lost.",
    fix: "Report a partial success, or refuse the request with a 4xx status.",
};

pub const RULES: &[&Rule] = &[&STATUS, &CONTENT_TYPE, &BODY, &PARTIAL];

type Judge = fn(&Lane<'_>, &First) -> Judgement;

pub async fn run(lane: &mut Lane<'_>, first: Option<&First>) {
    let protocol = lane.protocol;
    let judges: [(_, _, Judge); 3] = [
        (&STATUS, matches!(protocol, OtlpHttp | Hec | Datadog | Azure), status),
        (&CONTENT_TYPE, matches!(protocol, OtlpHttp | Hec | Azure), content_type),
        (&BODY, true, body),
    ];
    for (rule, _, judge) in judges.into_iter().filter(|(_, applies, _)| *applies) {
        lane.check(rule, async |lane| {
            let first =
                first.ok_or_else(|| Shortfall::Inconclusive("there was no reply".into()))?;
            lane.exchanges.extend(first.exchanges.last().filter(|it| it.reply.is_some()).cloned());
            judge(lane, first)
        })
        .await;
    }
    if !matches!(protocol, Datadog | RemoteWrite) {
        lane.check(&PARTIAL, partial).await;
    }
}

fn status(lane: &Lane<'_>, First { answer, .. }: &First) -> Judgement {
    if lane.protocol == Datadog {
        return require(matches!(answer.status(), Some(200 | 202)), || format!("it was {answer}"));
    }
    require(answer.status() == Some(200), || format!("it was {answer}"))?;
    require(!answer.media_type().is_empty(), || "it had no Content-Type".into())
}

fn content_type(lane: &Lane<'_>, First { parcel, answer, .. }: &First) -> Judgement {
    let expected = if lane.protocol == OtlpHttp { parcel.content_type() } else { JSON };
    let actual = answer.media_type();
    require(actual == expected || (actual.is_empty() && answer.body().is_empty()), || {
        format!("it was `{}`, not `{expected}`", lane.quote(&actual))
    })
}

fn body(lane: &Lane<'_>, First { answer, .. }: &First) -> Judgement {
    require(answer.body().len() <= LONGEST_REPLY, || {
        "it is longer than 64 KiB, or never ends".into()
    })?;
    let (holds, expected) = match lane.protocol {
        // The Collector reads the body as what it claims to be, and ignores any other type.
        OtlpHttp | OtlpGrpc => (
            answer
                .encoding()
                .is_none_or(|it| otlp::Reply::decode(lane.signal, it, answer.body()).is_ok()),
            "an export response",
        ),
        Hec => (answer.json()["code"].is_i64(), "JSON with a `code`"),
        Azure => (answer.json()["itemsAccepted"] == 1, "JSON in which `itemsAccepted` is 1"),
        Datadog | RemoteWrite => (true, ""),
    };
    require(holds, || format!("it is not {expected}"))
}

async fn partial(lane: &mut Lane<'_>) -> Judgement {
    const CONTENT: &str = "one good item and one bad one";
    let good = lane.sample()?;
    let parcel = match lane.protocol {
        Hec => good.holding(CONTENT, [&good.body[..], br#"{"event":""}"#].concat()),
        Azure => {
            let bad = String::from_utf8_lossy(&good.body).replace("baseType", "noType");
            good.holding(CONTENT, [&good.body, bad.as_bytes()].concat())
        }
        _ => {
            let lot = lane.stock.one().start..lane.stock.one().end;
            let mut items: Vec<_> = lane.stock.items(lot).collect();
            items.last_mut().into_iter().for_each(|item| spoil(&mut item.body));
            let request = otlp::encode_items(lane.signal, items);
            let json = || otlp::json::request_from_admitted(lane.signal, &request);
            good.holding(CONTENT, if good.is_json() { json() } else { request.clone() })
        }
    };
    let answer = lane.send(&parcel).await?;
    add_up(lane, &answer)?;
    settled(lane, &answer)
}

/// Makes an item one that many backends reject: without a span id, or from 1970.
fn spoil(body: &mut Body) {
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

fn add_up(lane: &Lane<'_>, answer: &Answer) -> Judgement {
    match lane.fate(answer) {
        Fate::Partial(count) if !(1..=2).contains(&count) => {
            Err(Shortfall::Fail(format!("the reply says that {count} of 2 items were rejected")))
        }
        _ => Ok(String::new()),
    }
}
