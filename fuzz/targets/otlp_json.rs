//! Whatever the OTLP/JSON reader takes is written, and read again, unchanged.
#![no_main]

use byoo_contract::Signal;
use byoo_wire::otlp::{Encoding, Reply, Status, admit, json};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let _ = Status::from_body(Encoding::Json, text);
    for &signal in Signal::ALL {
        let _ = Reply::decode(signal, Encoding::Json, text);
        let Ok(request) = json::lenient_request_to_protobuf(signal, text) else { continue };
        let Ok((request, _)) = admit(signal, request.into()) else { continue };
        let written = json::request_from_admitted(signal, &request);
        let again = json::request_to_protobuf(signal, &written).unwrap();
        assert_eq!(json::request_from_protobuf(signal, &again).unwrap(), written);
    }
});
