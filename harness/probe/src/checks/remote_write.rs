//! What only remote write has: an order of samples, stale markers and a second version.

use byoo_wire::protobuf::{WireType, Writer};
use byoo_wire::remote_write::{VERSION_HEADER, WriteRequest};
use http::HeaderValue;
use prost::Message;

use crate::checks::expect::{invalid_answer, send_valid, settled};
use crate::payload::Payload;
use crate::protocol::Protocol;
use crate::record::Level::{Must, Should};
use crate::record::VerdictScope::{Both, Conforms};
use crate::rule::{Judgement, NotPassed, Rule, require};
use crate::sender::Via;
use crate::signal_probe::SignalProbe;

const SAMPLES_WRITTEN: &str = "x-prometheus-remote-write-samples-written";

const OUT_OF_ORDER: Rule = Rule {
    id: "write.out-of-order",
    level: Must,
    text: "A sample that is older than its series' newest is taken, or refused for good",
    scope: Both,
    consequence: "The batch is retried for five minutes, and all later metrics wait behind it.",
    fix: "Reply 400, or store the sample.",
};
const TOO_OLD: Rule = Rule {
    id: "write.too-old",
    text: "A sample that is older than the store's window is taken, or refused for good",
    ..OUT_OF_ORDER
};
const CONFLICT: Rule = Rule {
    id: "write.conflict",
    text: "A second value for one timestamp is taken, or refused for good",
    ..OUT_OF_ORDER
};
const DUPLICATE: Rule = Rule {
    id: "write.duplicate",
    level: Should,
    text: "A sample that is sent twice is accepted both times",
    scope: Conforms,
    consequence: "After a lost reply, the retry is refused and its batch counts as failed.",
    fix: "Treat the same value at the same time as already stored.",
};
const STALE: Rule = Rule {
    id: "write.stale-marker",
    level: Must,
    text: "A stale marker is accepted",
    scope: Both,
    consequence: "A batch is lost whenever a pod or a GPU goes away.",
    fix: "Accept the NaN 0x7ff0000000000002, and end the series there.",
};
const VERSION_2: Rule = Rule {
    id: "write.version-2",
    level: Should,
    text: "Version 2.0 is refused, or acknowledged with the count of samples that were written",
    scope: Conforms,
    consequence: "None while BYOO sends 1.0. A 2.0 sender's data would be dropped under a success status.",
    fix: "Reply 415 to a Content-Type with an unknown `proto`.",
};

pub const RULES: &[&Rule] = &[&OUT_OF_ORDER, &TOO_OLD, &CONFLICT, &DUPLICATE, &STALE, &VERSION_2];

pub async fn run(probe: &mut SignalProbe<'_>) {
    if probe.protocol != Protocol::RemoteWrite {
        return;
    }
    for (rule, content, change) in [
        (&OUT_OF_ORDER, "an older sample", (-1000, 0.0)),
        (&TOO_OLD, "a sample that is three hours older", (-3 * 3_600_000, 0.0)),
        (&CONFLICT, "another value", (0, 1.0)),
    ] {
        let check = async |probe: &mut SignalProbe<'_>| {
            let payload = follow_up(probe, content, change).await?;
            let answer = invalid_answer(probe, Via::Usual, payload).await?;
            settled(probe, &answer)
        };
        probe.check(rule, check).await;
    }
    probe.check(&DUPLICATE, duplicate).await;
    probe.check(&STALE, stale_marker).await;
    probe.check(&VERSION_2, version_2).await;
}

async fn duplicate(probe: &mut SignalProbe<'_>) -> Judgement {
    let payload = follow_up(probe, "the same sample", (0, 0.0)).await?;
    send_valid(probe, payload).await
}

async fn stale_marker(probe: &mut SignalProbe<'_>) -> Judgement {
    let ids = probe.items.of_kinds(&["stale-marker"]);
    let payload = probe.payload(ids, "stale markers")?;
    send_valid(probe, payload).await
}

fn read(payload: &Payload) -> WriteRequest {
    WriteRequest::decode(&payload.body[..]).unwrap_or_default()
}

/// Starts a series, and gives a request for its sample with the time and value moved by so much.
async fn follow_up(
    probe: &mut SignalProbe<'_>,
    content: &str,
    (milliseconds, amount): (i64, f64),
) -> Result<Payload, NotPassed> {
    let first = probe.sample()?;
    send_valid(probe, first.clone()).await?;
    let mut request = read(&first);
    for sample in request.timeseries.iter_mut().flat_map(|series| &mut series.samples) {
        sample.timestamp += milliseconds;
        sample.value += amount;
    }
    Ok(first.with_body(content, request.encode_to_vec()))
}

async fn version_2(probe: &mut SignalProbe<'_>) -> Judgement {
    let sample = probe.sample()?;
    let series = read(&sample).timeseries.into_iter().next().unwrap_or_default();
    // Version 2.0 lists every string once, and its labels are indexes into that list.
    let mut body = Vec::new();
    body.put_bytes(4, "");
    for text in series.labels.iter().flat_map(|label| [&label.name, &label.value]) {
        body.put_bytes(4, text);
    }
    body.put_message(5, |out| {
        let indexes = 1..=2 * series.labels.len() as u64;
        out.put_message(1, |out| indexes.for_each(|index| out.put_number(WireType::Varint, index)));
        for sample in &series.samples {
            out.put_bytes(2, sample.encode_to_vec());
        }
    });
    let mut payload = (sample.with_body("one sample, in version 2.0", body))
        .with_type("application/x-protobuf;proto=io.prometheus.write.v2.Request");
    payload.headers.insert(VERSION_HEADER, HeaderValue::from_static("2.0.0"));
    let answer = invalid_answer(probe, Via::Usual, payload).await?;
    let written = answer.http().and_then(|response| response.headers.get(SAMPLES_WRITTEN));
    require(
        !probe.sender.is_accepted(&answer) || written.is_some_and(|count| count == "1"),
        || format!("it got {answer}, with no word that the sample was written"),
    )?;
    settled(probe, &answer)
}
