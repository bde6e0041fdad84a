//! Reading, converting and compressing OTLP.

use std::io::Write;

use byoo_contract::Signal;
use byoo_wire::compression::Coding;
use byoo_wire::otlp::{decode_items, json, validate};
use criterion::Criterion;
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::{group, processors, request};

pub fn otlp(criterion: &mut Criterion, signal: Signal) {
    let bytes = request(signal);
    let text = json::request_from_admitted(signal, &bytes);
    group(criterion, "codec", signal)
        .bench_function("validate", |it| it.iter(|| validate(signal, &bytes)))
        .bench_function("decode with prost", |it| it.iter(|| decode_items(signal, &bytes)))
        .bench_function("to JSON", |it| it.iter(|| json::request_from_admitted(signal, &bytes)))
        .bench_function("from JSON", |it| {
            it.iter(|| json::lenient_request_to_protobuf(signal, &text));
        });
}

/// Each name ends with the bytes per item that it gives.
pub fn gzip(criterion: &mut Criterion, signal: Signal) {
    let bytes = processors::enriched(signal).bytes;
    let mut group = group(criterion, "gzip", signal);
    let mut add = |name: &str, compress: &dyn Fn() -> Vec<u8>| {
        let size = compress().len() / crate::ITEMS as usize;
        group.bench_function(format!("{name}, {size} B"), |it| it.iter(compress));
    };
    add("ours", &|| Coding::Gzip.compress(&bytes));
    for level in [1, 2, 6] {
        add(&format!("zlib-rs level {level}"), &|| {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::new(level));
            encoder.write_all(&bytes).and_then(|()| encoder.finish()).expect("memory is writable")
        });
    }
}
