//! Validation and JSON against prost and against the specification's own wording.

use byoo_contract::Signal;
use proptest::prelude::*;
use serde_json::json;

use super::schema::{self, Kind, Message};
use super::value::{self, Value};
use super::*;
use crate::protobuf::Writer;

/// Any well-formed instance of `message`, with fields in any order and any number of times.
fn instance(message: &'static Message, depth: u32) -> BoxedStrategy<Vec<u8>> {
    let members: Vec<_> = message.members().map(|member| member.number).collect();
    let field = prop::sample::select(members).prop_flat_map(move |number| {
        let member = *message.member(number).unwrap();
        let content = match member.kind {
            Kind::Message(inner) if depth > 0 => instance(inner, depth - 1),
            Kind::Message(_) => Just(Vec::new()).boxed(),
            Kind::Text => "(?s).{0,24}".prop_map(String::into_bytes).boxed(),
            Kind::Id(length) => prop::collection::vec(any::<u8>(), length).boxed(),
            Kind::Bytes => prop::collection::vec(any::<u8>(), 0..9).boxed(),
            _ => {
                let finite =
                    any::<u64>().prop_filter("not NaN", |bits| !f64::from_bits(*bits).is_nan());
                let field = move |bits| {
                    let mut out = Vec::new();
                    out.put_scalar(member.number, member.wire_type, bits);
                    out
                };
                return finite.prop_map(field).boxed();
            }
        };
        let field = move |content| {
            let mut out = Vec::new();
            out.put_bytes(member.number, content);
            out
        };
        content.prop_map(field).boxed()
    });
    prop::collection::vec(field, 0..5).prop_map(|fields| fields.concat()).boxed()
}

fn any_request() -> impl Strategy<Value = (Signal, Vec<u8>)> {
    prop::sample::select(Signal::ALL)
        .prop_flat_map(|signal| (Just(signal), instance(schema::request(signal), 7)))
}

proptest! {
    #[test]
    fn admission_and_json_keep_what_prost_reads((signal, request) in any_request()) {
        let items = decode_items(signal, &request).unwrap();
        let (admitted, count) = admit(signal, request.clone().into()).unwrap();
        prop_assert_eq!(count, items.len());
        prop_assert_eq!(&decode_items(signal, &admitted).unwrap(), &items);

        let text = json::request_from_protobuf(signal, &request).unwrap();
        let again = json::request_to_protobuf(signal, &text).unwrap();
        prop_assert_eq!(decode_items(signal, &again).unwrap(), items);
    }

    #[test]
    fn whatever_is_admitted_prost_can_read(
        (signal, mut request) in any_request(),
        damage in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..3),
    ) {
        prop_assume!(!request.is_empty());
        for (at, byte) in damage {
            *at.get_mut(&mut request) = byte;
        }
        if let Ok((admitted, count)) = admit(signal, request.into()) {
            prop_assert_eq!(decode_items(signal, &admitted).unwrap().len(), count);
        }
    }
}

fn one_log(record: &serde_json::Value) -> Vec<u8> {
    json!({"resourceLogs": [{"scopeLogs": [{"logRecords": [record]}]}]}).to_string().into()
}

fn log_of(request: &[u8]) -> proto::LogRecord {
    match decode_items(Signal::Logs, request).unwrap().remove(0).body {
        Body::Log(log) => log,
        other => panic!("{other:?}"),
    }
}

fn log_with_body(body: &[u8]) -> Vec<u8> {
    [5, 2, 2, 1].into_iter().fold(body.to_vec(), |content, number| {
        let mut out = Vec::new();
        out.put_bytes(number, content);
        out
    })
}

#[test]
fn json_is_read_and_written_as_the_specification_says() {
    let sent = one_log(&json!({
        "timeUnixNano": 1_700_000_000_000_000_001_u64, "severityNumber": 9, "flags": "1",
        "spanId": "00000000000000AB", "severityText": null, "unheardOf": {"a": [1]},
        "body": {"arrayValue": {"values": [{"doubleValue": "NaN"}, {"bytesValue": "-_8"}]}},
    }));
    let request = json::request_to_protobuf(Signal::Logs, &sent).unwrap();
    let written = one_log(&json!({
        "timeUnixNano": "1700000000000000001", "severityNumber": 9, "flags": 1,
        "spanId": "00000000000000ab",
        "body": {"arrayValue": {"values": [{"doubleValue": "NaN"}, {"bytesValue": "+/8="}]}},
    }));
    assert_eq!(json::request_from_protobuf(Signal::Logs, &request).unwrap(), written);
}

#[test]
fn only_the_lenient_reader_takes_enum_names_and_snake_case() {
    let named = one_log(&json!({"severity_number": "SEVERITY_NUMBER_WARN"}));
    let read = json::lenient_request_to_protobuf(Signal::Logs, &named).unwrap();
    assert_eq!(log_of(&read).severity_number, 13);
    let read = json::request_to_protobuf(Signal::Logs, &named).unwrap();
    assert_eq!(log_of(&read).severity_number, 0);

    for record in [json!({"severityNumber": "SEVERITY_NUMBER_WARN"}), json!({"traceId": "ab"})] {
        assert!(json::request_to_protobuf(Signal::Logs, &one_log(&record)).is_err(), "{record}");
    }
}

#[test]
fn a_stray_byte_is_invalid_but_a_receiver_keeps_the_record() {
    let request = log_with_body(b"\x0a\x03a\xffb");
    assert_eq!(validate(Signal::Logs, &request), Err(Invalid::NotUtf8("stringValue")));
    let (admitted, _) = admit(Signal::Logs, request.into()).unwrap();
    assert_eq!(log_of(&admitted).body, Some(value::any(value::text("a\u{fffd}b"))));
}

#[test]
fn nesting_is_refused_exactly_where_prost_would_fail() {
    for depth in 45..52 {
        let nested = (0..depth).fold(Value::IntValue(1), |inner, _| value::array([inner]));
        let request = log_with_body(&prost::Message::encode_to_vec(&value::any(nested)));
        let expected = decode_items(Signal::Logs, &request).map_err(|_| Invalid::TooDeep);
        assert_eq!(validate(Signal::Logs, &request), expected.map(|items| items.len()));
    }
}

#[test]
fn replies_and_statuses_round_trip() {
    let reply = Reply { rejected: 2, message: "old".into() };
    assert_eq!(
        reply.encode(Signal::Traces, Encoding::Json),
        br#"{"partialSuccess":{"rejectedSpans":"2","errorMessage":"old"}}"#
    );
    let status = Status::new(tonic::Code::Unavailable, "busy");
    for encoding in [Encoding::Protobuf, Encoding::Json] {
        let body = reply.encode(Signal::Logs, encoding);
        assert_eq!(Reply::decode(Signal::Logs, encoding, &body).unwrap(), reply);
        assert_eq!(Status::from_body(encoding, &status.to_body(encoding)).unwrap(), status);
    }
}
