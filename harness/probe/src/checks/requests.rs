//! Requests at the edges of the protocol: empty, newer, broken, or differently coded.

use byoo_contract::{Provider, Signal};
use byoo_wire::compression::Coding;
use byoo_wire::otlp;
use byoo_wire::protobuf::Writer;

use crate::answer::{Answer, Disposition};
use crate::checks::expect::{invalid_answer, refused, send_valid};
use crate::payload::{JSON, Payload, UNKNOWN_FIELD};
use crate::protocol::Protocol::{Datadog, OtlpHttp, RemoteWrite};
use crate::record::Level::{Must, Should, Tolerated};
use crate::record::VerdictScope::Conforms;
use crate::rule::{Judgement, NotPassed, Rule, require};
use crate::sender::Via;
use crate::signal_probe::SignalProbe;

const EMPTY: Rule = Rule {
    id: "request.empty",
    level: Should,
    text: "An empty request is accepted",
    scope: Conforms,
    consequence: "A sender that tests its connection, or has filtered a batch to nothing, logs errors.",
    fix: "Reply with success.",
};
const UNKNOWN: Rule = Rule {
    id: "request.unknown-fields",
    level: Must,
    text: "Unknown fields are ignored",
    scope: Conforms,
    consequence: "All data is lost once a Collector upgrade adds a field.",
    fix: "Have the decoder skip unknown fields.",
};
const MALFORMED: Rule = Rule {
    id: "request.malformed",
    level: Must,
    text: "Malformed data is refused, with a status that is not retried",
    scope: Conforms,
    consequence: "If it is acknowledged, data is lost unnoticed. A 5xx has most senders retry for five minutes.",
    fix: "Reply 400; for gRPC, INVALID_ARGUMENT.",
};
const ERROR_BODY: Rule = Rule {
    id: "reply.error",
    level: Tolerated,
    text: "Malformed data gets 400, with a Status message in the request's encoding",
    scope: Conforms,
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
    scope: Conforms,
    consequence: "None for BYOO, which always compresses. Most SDKs do not.",
    fix: "Accept a request with no Content-Encoding.",
};
const AS_JSON: Rule = Rule {
    id: "request.json",
    level: Should,
    text: "OTLP/JSON is accepted on the same port",
    scope: Conforms,
    consequence: "None for BYOO, which sends protobuf to this provider.",
    fix: "Accept application/json too.",
};

pub const RULES: &[&Rule] =
    &[&EMPTY, &UNKNOWN, &MALFORMED, &ERROR_BODY, &CORRUPT, &UNCOMPRESSED, &AS_JSON];

pub async fn run(probe: &mut SignalProbe<'_>) {
    let (protocol, is_otlp) = (probe.protocol, probe.protocol.is_otlp());
    if is_otlp || matches!(protocol, RemoteWrite | Datadog) {
        probe.check(&EMPTY, empty).await;
    }
    if is_otlp || protocol == RemoteWrite || (protocol == Datadog && probe.signal != Signal::Logs) {
        probe.check(&UNKNOWN, unknown_fields).await;
    }
    probe.check(&MALFORMED, malformed).await;
    if protocol == OtlpHttp {
        probe.check(&ERROR_BODY, error_body).await;
    }
    probe.check(&CORRUPT, corrupt).await;
    if is_otlp {
        probe
            .check(&UNCOMPRESSED, async |probe| {
                let payload = Payload { coding: Coding::Identity, ..probe.sample()? };
                send_valid(probe, payload).await
            })
            .await;
    }
    if protocol == OtlpHttp && probe.options.target.provider != Provider::Kratos {
        probe
            .check(&AS_JSON, async |probe| {
                let sample = probe.sample()?;
                let json = otlp::json::request_from_admitted(probe.signal, &sample.body);
                send_valid(probe, sample.with_body("one item", json).with_type(JSON)).await
            })
            .await;
    }
}

async fn empty(probe: &mut SignalProbe<'_>) -> Judgement {
    let sample = probe.sample()?;
    send_valid(probe, sample.with_body("nothing", if sample.is_json() { "{}" } else { "" })).await
}

async fn unknown_fields(probe: &mut SignalProbe<'_>) -> Judgement {
    let sample = probe.sample()?;
    let mut body = sample.body.clone();
    if sample.is_json() {
        body.splice(1..1, *br#""fromALaterVersion":{"a":1},"#);
    } else {
        body.put_bytes(UNKNOWN_FIELD, "from a later version");
    }
    send_valid(probe, sample.with_body("one item and an unknown field", body)).await
}

async fn send_malformed(probe: &mut SignalProbe<'_>) -> Result<(Payload, Answer), NotPassed> {
    let sample = probe.sample()?;
    // Each ends in the middle of a value.
    let body: &[u8] = if sample.is_json() { br#"[{"byoo_probe":"# } else { b"\x0a\x7fbyoo_probe" };
    let payload = sample.with_body("malformed data", body);
    let answer = invalid_answer(probe, Via::Usual, payload.clone()).await?;
    Ok((payload, answer))
}

async fn malformed(probe: &mut SignalProbe<'_>) -> Judgement {
    let (_, answer) = send_malformed(probe).await?;
    probe.accepts_anything = probe.sender.disposition(&answer) == Disposition::Accepted;
    refused(probe, &answer)
}

async fn error_body(probe: &mut SignalProbe<'_>) -> Judgement {
    let (payload, answer) = send_malformed(probe).await?;
    require(answer.status() == Some(400), || format!("it got {answer}"))?;
    let encoding =
        answer.encoding().filter(|encoding| encoding.content_type() == payload.content_type());
    let status =
        encoding.and_then(|encoding| otlp::Status::from_body(encoding, answer.body()).ok());
    require(status.is_some_and(|status| !status.message.is_empty()), || {
        "the body is not such a message".into()
    })
}

async fn corrupt(probe: &mut SignalProbe<'_>) -> Judgement {
    let payload =
        Payload { content: "corrupt compression".into(), is_corrupt: true, ..probe.sample()? };
    let answer = invalid_answer(probe, Via::Usual, payload.clone()).await?;
    refused(probe, &answer)
}
