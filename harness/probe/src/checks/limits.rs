//! Finds an endpoint's limit on a request's size, as sent and decompressed.

use byoo_wire::compression::{Coding, Effort};
use byoo_wire::grpc::Code;
use byoo_wire::protobuf::Writer;
use bytesize::ByteSize;

use super::expect::{followed, unless_busy};
use crate::answer::{Answer, Disposition};
use crate::payload::{Payload, UNKNOWN_FIELD};
use crate::protocol::RequestCap;
use crate::record::Level::Should;
use crate::record::VerdictScope::Conforms;
use crate::record::{SizeLimit, SizeRange};
use crate::rule::{Judgement, NotPassed, Rule, require, unclear};
use crate::sender::Via;
use crate::signal_probe::SignalProbe;

const SMALLEST: u64 = 256 << 10;
/// How far `--large` looks. OTLP advises a limit of 64 MiB.
const LARGEST: Sizes = Sizes { as_sent: 16 << 20, decompressed: 64 << 20 };
/// Each halves the range in which a limit can be.
const BISECTIONS: usize = 4;
/// How much everyday telemetry shrinks, if no batch has shown it.
const USUAL_COMPRESSION: f64 = 3.0;

const SIZE: Rule = Rule {
    id: "limit.size",
    level: Should,
    text: "A request past the size limit gets 413; for gRPC, RESOURCE_EXHAUSTED without RetryInfo",
    scope: Conforms,
    consequence: "The tenant cannot tell that smaller batches would help, or the batch is retried in vain.",
    fix: "Reply 413, whether the limit is on the body as sent or as decompressed.",
};

pub const RULES: &[&Rule] = &[&SIZE];

/// The two sizes of a request.
#[derive(Clone, Copy)]
pub struct Sizes {
    pub as_sent: u64,
    pub decompressed: u64,
}

/// A limit, and the answer to a request just past it.
struct Refusal {
    range: SizeRange,
    answer: Answer,
}

pub async fn run(probe: &mut SignalProbe<'_>) {
    probe.check(&SIZE, size).await;
}

async fn size(probe: &mut SignalProbe<'_>) -> Judgement {
    if !probe.options.large {
        return Err(NotPassed::Skipped("it needs --large".into()));
    }
    let answers = find(probe, LARGEST).await?;
    let Some(found) = describe(probe) else {
        let [as_sent, decompressed] = [LARGEST.as_sent, LARGEST.decompressed].map(ByteSize);
        return Ok(format!(
            "no limit was met up to {as_sent} as sent, or {decompressed} decompressed"
        ));
    };
    for answer in answers {
        let is_final = probe.sender.disposition(&answer) == Disposition::Refused;
        let is_clear = answer.status() == Some(413)
            || (answer.code() == Some(Code::ResourceExhausted) && is_final);
        require(is_clear, || format!("a request past the limit got {answer}; {found}"))?;
    }
    Ok(found)
}

/// Looks for limits up to `most`, and notes them in the probe. Gives the answers past them.
pub async fn find(probe: &mut SignalProbe<'_>, most: Sizes) -> Result<Vec<Answer>, NotPassed> {
    // Padding that does not shrink meets either limit, and padding that does only the second.
    let either = search(probe, Effort::Stored, 0, most.as_sent).await?;
    let (as_sent, decompressed) = match either {
        None => (None, search(probe, Effort::Medium, most.as_sent, most.decompressed).await?),
        Some(either) => {
            let past = 2 * either.range.refused;
            if refusal(probe, Effort::Medium, past).await?.is_some() {
                (None, Some(either))
            } else {
                // Snappy shrinks nothing to less than a twenty-first.
                let is_snappy = probe.sample()?.coding == Coding::Snappy;
                let most = most.decompressed.min(if is_snappy {
                    20 * either.range.accepted
                } else {
                    500 * either.range.accepted
                });
                (Some(either), search(probe, Effort::Medium, past, most).await?)
            }
        }
    };
    let range = |found: &Option<Refusal>| found.as_ref().map(|found| found.range);
    if as_sent.is_some() || decompressed.is_some() {
        probe.size_limit =
            Some(SizeLimit { as_sent: range(&as_sent), decompressed: range(&decompressed) });
    }
    Ok(as_sent.into_iter().chain(decompressed).map(|found| found.answer).collect())
}

/// Doubles the size from one that is `accepted` until a request is refused, and then bisects.
async fn search(
    probe: &mut SignalProbe<'_>,
    effort: Effort,
    mut accepted: u64,
    most: u64,
) -> Result<Option<Refusal>, NotPassed> {
    let mut refused = loop {
        if accepted >= most {
            return Ok(None);
        }
        let size = (2 * accepted).max(SMALLEST).min(most);
        if refusal(probe, effort, size).await?.is_some() {
            break size;
        }
        accepted = size;
    };
    for _ in 0..BISECTIONS {
        let size = accepted.midpoint(refused);
        *(if refusal(probe, effort, size).await?.is_some() {
            &mut refused
        } else {
            &mut accepted
        }) = size;
    }
    match refusal(probe, effort, refused).await? {
        _ if accepted == 0 => {
            Err(unclear("a padded request is refused at every size that was tried"))
        }
        Some(answer) => Ok(Some(Refusal { range: SizeRange { accepted, refused }, answer })),
        None => Err(unclear(format!(
            "a request of {} was refused once, and then accepted",
            ByteSize(refused)
        ))),
    }
}

/// Sends one item that is padded with what a decoder skips, so that next to nothing is stored.
async fn refusal(
    probe: &mut SignalProbe<'_>,
    effort: Effort,
    size: u64,
) -> Result<Option<Answer>, NotPassed> {
    let content = format!("one item, padded to {}", ByteSize(size));
    let mut payload = Payload { effort, content, ..probe.sample()? };
    let mut padding = vec![b' '; size as usize];
    if payload.is_json() {
        payload.body = [&payload.body[..1], &padding, &payload.body[1..]].concat();
    } else {
        if (effort, payload.coding) == (Effort::Stored, Coding::Snappy) {
            // Snappy always compresses, but only within blocks of this size.
            let mut block = vec![0; 64 << 10];
            rand::fill(&mut block[..]);
            padding
                .chunks_mut(block.len())
                .for_each(|part| part.copy_from_slice(&block[..part.len()]));
        }
        payload.body.put_bytes(UNKNOWN_FIELD, padding);
    }
    let request = probe.sender.prepare(Via::Usual, payload)?;
    let answer = unless_busy(followed(probe.sender.send_once(&request).await?)?)?;
    if let Answer::Late(_) = answer {
        return Err(unclear(format!("a request of {} got {answer}", ByteSize(size))));
    }
    Ok((!probe.sender.is_accepted(&answer)).then_some(answer))
}

/// The limit that was found, and when BYOO would pass it.
pub fn describe(probe: &SignalProbe<'_>) -> Option<String> {
    let SizeLimit { as_sent, decompressed } = probe.size_limit?;
    let words = [(as_sent, "as sent"), (decompressed, "decompressed")].into_iter().filter_map(
        |(range, which)| {
            range.map(|range| {
                format!(
                    "between {} and {} {which}",
                    ByteSize(range.accepted),
                    ByteSize(range.refused)
                )
            })
        },
    );
    let limit = words.collect::<Vec<_>>().join(", and ");
    let compression = probe.compression.unwrap_or(USUAL_COMPRESSION);
    let room = [
        as_sent.map(|range| range.accepted as f64 * compression),
        decompressed.map(|range| range.accepted as f64),
    ];
    let room = room.into_iter().flatten().fold(f64::MAX, f64::min) as u64;
    Some(match probe.protocol.request_cap(probe.signal) {
        RequestCap::Items(count) => format!(
            "the limit is {limit}. BYOO's fullest request, of {count} items, passes it once they average {} bytes before compression",
            room / u64::from(count)
        ),
        RequestCap::Bytes(cap) => format!(
            "the limit is {limit}. Whatever the items' size, BYOO fills requests up to {cap}"
        ),
    })
}
