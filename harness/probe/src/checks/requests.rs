//! Requests at the edges of the protocol: empty, newer, broken, differently coded, too large.

use byoo_contract::{Provider, Signal};
use byoo_wire::compression::Coding;
use byoo_wire::grpc::Code;
use byoo_wire::otlp;
use byoo_wire::protobuf::Writer;
use bytes::Bytes;

use super::{accepted, refused};
use crate::answer::{Answer, Fate};
use crate::credential::Credential;
use crate::lane::Lane;
use crate::parcel::{JSON, Parcel};
use crate::record::Level::{Must, Should, Tolerated};
use crate::record::Stake::Conforms;
use crate::rule::{Judgement, Rule, Shortfall, require};
use crate::target::Protocol::{Datadog, OtlpHttp, RemoteWrite};

/// A field number that none of the protobuf formats has.
const UNKNOWN_FIELD: u32 = 4093;
/// The sizes that are tried, in MiB. The last is just past the limit that OTLP advises.
const LARGE_SIZES: [usize; 4] = [6, 16, 33, 65];

const EMPTY: Rule = Rule {
    id: "request.empty",
    level: Should,
    text: "An empty request is accepted",
    stake: Conforms,
    consequence: "A sender that tests its connection, or has filtered a batch to nothing, logs errors.",
    fix: "Reply with success.",
};
const UNKNOWN: Rule = Rule {
    id: "request.unknown-fields",
    level: Must,
    text: "Unknown fields are ignored",
    stake: Conforms,
    consequence: "All data is lost once a Collector upgrade adds a field.",
    fix: "Have the decoder skip unknown fields.",
};
const MALFORMED: Rule = Rule {
    id: "request.malformed",
    level: Must,
    text: "Malformed data is refused, with a status that is not retried",
    stake: Conforms,
    consequence: "If it is acknowledged, data is lost unnoticed. A 5xx has most senders retry for five minutes.",
    fix: "Reply 400; for gRPC, INVALID_ARGUMENT.",
};
const ERROR_BODY: Rule = Rule {
    id: "reply.error",
    level: Tolerated,
    text: "Malformed data gets 400, with a Status message in the request's encoding",
    stake: Conforms,
    consequence: "The sidecar's log does not say why data was dropped.",
    fix: "Reply 400 with a google.rpc.Status that has a message.",
};
const CORRUPT: Rule = Rule {
    id: "request.corrupt",
    level: Should,
    text: "A body that does not decompress is refused, with a status that is not retried",
    ..MALFORMED
};
const UNCOMPRESSED: Rule = Rule {
    id: "request.uncompressed",
    level: Tolerated,
    text: "An uncompressed request is accepted",
    stake: Conforms,
    consequence: "None for BYOO, which always compresses. Most SDKs do not.",
    fix: "Accept a request with no Content-Encoding.",
};
const AS_JSON: Rule = Rule {
    id: "request.json",
    level: Should,
    text: "OTLP/JSON is accepted on the same port",
    stake: Conforms,
    consequence: "None for BYOO, which sends protobuf to this provider.",
    fix: "Accept application/json too.",
};
const SIZE: Rule = Rule {
    id: "limit.size",
    level: Should,
    text: "A request past the size limit gets 413; for gRPC, RESOURCE_EXHAUSTED without RetryInfo",
    stake: Conforms,
    consequence: "The tenant cannot tell that smaller batches would help, or the batch is retried in vain.",
    fix: "Reply 413, whether the limit is on the body as sent or as decompressed.",
};

pub const RULES: &[&Rule] =
    &[&EMPTY, &UNKNOWN, &MALFORMED, &ERROR_BODY, &CORRUPT, &UNCOMPRESSED, &AS_JSON, &SIZE];

pub async fn run(lane: &mut Lane<'_>) {
    let (protocol, is_otlp) = (lane.protocol, lane.protocol.is_otlp());
    if is_otlp || matches!(protocol, RemoteWrite | Datadog) {
        lane.check(&EMPTY, empty).await;
    }
    if is_otlp || protocol == RemoteWrite || (protocol == Datadog && lane.signal != Signal::Logs) {
        lane.check(&UNKNOWN, unknown_fields).await;
    }
    lane.check(&MALFORMED, malformed).await;
    if protocol == OtlpHttp {
        lane.check(&ERROR_BODY, error_body).await;
    }
    lane.check(&CORRUPT, corrupt).await;
    if is_otlp {
        lane.check(&UNCOMPRESSED, async |lane| {
            let parcel = Parcel { coding: Coding::Identity, ..lane.sample()? };
            is_accepted(lane, &parcel).await
        })
        .await;
    }
    if protocol == OtlpHttp && lane.probe.target.provider != Provider::Kratos {
        lane.check(&AS_JSON, async |lane| {
            let sample = lane.sample()?;
            let json = otlp::json::request_from_admitted(lane.signal, &sample.body);
            is_accepted(lane, &sample.holding("one item", json).typed(JSON)).await
        })
        .await;
    }
    lane.check(&SIZE, size_limit).await;
}

async fn is_accepted(lane: &mut Lane<'_>, parcel: &Parcel) -> Judgement {
    let answer = lane.send(parcel).await?;
    accepted(lane, &answer)
}

async fn empty(lane: &mut Lane<'_>) -> Judgement {
    let sample = lane.sample()?;
    is_accepted(lane, &sample.holding("nothing", if sample.is_json() { "{}" } else { "" })).await
}

async fn unknown_fields(lane: &mut Lane<'_>) -> Judgement {
    let sample = lane.sample()?;
    let mut body = sample.body.clone();
    if sample.is_json() {
        body.splice(1..1, *br#""fromALaterVersion":{"a":1},"#);
    } else {
        body.put_bytes(UNKNOWN_FIELD, "from a later version");
    }
    is_accepted(lane, &sample.holding("one item and an unknown field", body)).await
}

async fn send_malformed(lane: &mut Lane<'_>) -> Result<(Parcel, Answer), Shortfall> {
    let sample = lane.sample()?;
    // Each ends in the middle of a value.
    let body: &[u8] = if sample.is_json() { br#"[{"byoo_probe":"# } else { b"\x0a\x7fbyoo_probe" };
    let parcel = sample.holding("malformed data", body);
    let answer = lane.send(&parcel).await?;
    Ok((parcel, answer))
}

async fn malformed(lane: &mut Lane<'_>) -> Judgement {
    let (_, answer) = send_malformed(lane).await?;
    lane.accepts_anything = lane.fate(&answer) == Fate::Accepted;
    refused(lane, &answer)
}

async fn error_body(lane: &mut Lane<'_>) -> Judgement {
    let (parcel, answer) = send_malformed(lane).await?;
    require(answer.status() == Some(400), || format!("it got {answer}"))?;
    let encoding = answer.encoding().filter(|it| it.content_type() == parcel.content_type());
    let status = encoding.and_then(|it| otlp::Status::from_body(it, answer.body()).ok());
    require(status.is_some_and(|it| !it.message.is_empty()), || {
        "the body is not such a message".into()
    })
}

async fn corrupt(lane: &mut Lane<'_>) -> Judgement {
    // The length and the first bytes stay, so that a gRPC frame is still whole.
    let scramble = |body: Bytes| {
        let scrambled =
            body.iter().enumerate().map(|(at, byte)| if at < 16 { *byte } else { 0xff });
        scrambled.collect()
    };
    let parcel = Parcel { content: "corrupt compression".into(), ..lane.sample()? };
    let answer = lane.send_as(Credential::Good, &parcel, scramble).await?;
    refused(lane, &answer)
}

/// Pads one item with what a decoder skips, so that next to nothing is stored.
async fn size_limit(lane: &mut Lane<'_>) -> Judgement {
    if !lane.probe.large {
        return Err(Shortfall::Skipped("it sends more than 5 MB, so it needs --large".into()));
    }
    for size in LARGE_SIZES {
        let mut parcel =
            Parcel { content: format!("one item, padded to {size} MiB"), ..lane.sample()? };
        let padding = vec![b' '; size << 20];
        if parcel.is_json() {
            parcel.body.splice(1..1, padding);
        } else {
            parcel.body.put_bytes(UNKNOWN_FIELD, padding);
        }
        let answer = lane.send(&parcel).await?;
        let fate = lane.fate(&answer);
        if fate != Fate::Accepted {
            let is_clear = answer.status() == Some(413)
                || (answer.code() == Some(Code::ResourceExhausted) && fate == Fate::Refused);
            require(is_clear, || format!("a request of {size} MiB got {answer}"))?;
            return Ok(format!("the limit is below {size} MiB, decompressed"));
        }
    }
    Ok(format!("no limit was met up to {} MiB", LARGE_SIZES[LARGE_SIZES.len() - 1]))
}
