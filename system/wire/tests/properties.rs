//! What must hold of the codings, gRPC's framing and OTLP's items and replies, for any input.

use byoo_contract::Signal;
use byoo_wire::compression::Coding;
use byoo_wire::grpc;
use byoo_wire::otlp::{self, Encoding, Reply, Status};
use http::{HeaderMap, HeaderValue};
use proptest::prelude::*;
use proptest::sample::{Index, select};

const CODINGS: &[Coding] = &[Coding::Identity, Coding::Gzip, Coding::Deflate, Coding::Snappy];
const ENCODINGS: &[Encoding] = &[Encoding::Protobuf, Encoding::Json];

/// Bytes with enough repetition to compress.
fn body() -> impl Strategy<Value = Vec<u8>> {
    (any::<Vec<u8>>(), 1..20_usize).prop_map(|(bytes, times)| bytes.repeat(times))
}

fn gzip_headers() -> HeaderMap {
    let mut headers = HeaderMap::new();
    headers.insert("grpc-encoding", HeaderValue::from_static("gzip"));
    headers
}

proptest! {
    #[test]
    fn a_body_comes_back_exactly_when_it_is_within_the_limit(
        coding in select(CODINGS), body in body(), limit in 0..2000_usize,
    ) {
        let packed = coding.compress(&body);
        let unpacked = coding.decompress(&packed, limit).ok().map(Vec::from);
        prop_assert_eq!(unpacked, (body.len() <= limit).then_some(body));
    }

    #[test]
    fn a_damaged_body_never_passes_the_limit_or_a_checksum(
        coding in select(CODINGS), body in body(), at: Index, flip in 1..=u8::MAX,
    ) {
        let mut packed = coding.compress(&body);
        prop_assume!(!packed.is_empty());
        *at.get_mut(&mut packed) ^= flip;
        if let Ok(unpacked) = coding.decompress(&packed, body.len()) {
            prop_assert!(unpacked.len() <= body.len());
            prop_assert!(coding != Coding::Gzip || *unpacked == *body);
        }
    }

    #[test]
    fn a_grpc_frame_is_read_only_when_it_is_whole(
        coding in select(&CODINGS[..2]), message in body(), cut: Index,
    ) {
        let framed = grpc::frame(&message, coding);
        let read = |bytes| grpc::unframe(&gzip_headers(), &bytes, message.len()).ok();
        prop_assert_eq!(read(framed.clone()), Some(message.clone().into()));
        prop_assert_eq!(read(framed.slice(..cut.index(framed.len()))), None);
        prop_assert_eq!(read(framed.repeat(2).into()), None);
    }

    #[test]
    fn replies_and_statuses_read_back(
        signal in select(Signal::ALL), encoding in select(ENCODINGS),
        rejected: i64, code: i32, message in "(?s).{0,20}",
    ) {
        let reply = Reply { rejected, message: message.clone() };
        prop_assert_eq!(Reply::decode(signal, encoding, &reply.encode(signal, encoding)).ok(), Some(reply));
        let status = Status { code, message };
        prop_assert_eq!(Status::from_body(encoding, &status.to_body(encoding)).ok(), Some(status));
    }

    #[test]
    fn regrouping_items_changes_none(resources in prop::collection::vec((0..2_u8, 0..3_u8, 0..2_u8), 0..8)) {
        let resource = |(index, (host, kind, name)): (usize, &(u8, u8, u8))| {
            let kind = ["gauge", "sum", "histogram"][usize::from(*kind)];
            let points = serde_json::json!({"dataPoints": [{"timeUnixNano": index}]});
            serde_json::json!({
                "resource": {"attributes": [{"key": "host", "value": {"intValue": host}}]},
                "scopeMetrics": [{"metrics": [{"name": name.to_string(), kind: points}]}],
            })
        };
        let resources: Vec<_> = resources.iter().enumerate().map(resource).collect();
        let json = serde_json::json!({"resourceMetrics": resources}).to_string();
        let request = otlp::json::request_to_protobuf(Signal::Metrics, json.as_bytes())?;
        let items = otlp::decode_items(Signal::Metrics, &request)?;
        prop_assert_eq!(items.len(), resources.len());
        let regrouped = otlp::encode_items(Signal::Metrics, items.clone());
        prop_assert_eq!(otlp::decode_items(Signal::Metrics, &regrouped)?, items);
    }
}
