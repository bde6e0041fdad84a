//! Reading, converting and compressing OTLP.

use byoo_contract::Signal;
use byoo_wire::compression::{Coding, Effort};
use byoo_wire::otlp::{decode_items, json, validate};
use criterion::Criterion;

use crate::{group, processors, request};

pub fn otlp(criterion: &mut Criterion, signal: Signal) {
    let bytes = request(signal);
    let text = json::request_from_admitted(signal, &bytes);
    group(criterion, "codec", signal)
        .bench_function("validate", |bencher| bencher.iter(|| validate(signal, &bytes)))
        .bench_function("decode with prost", |bencher| {
            bencher.iter(|| decode_items(signal, &bytes));
        })
        .bench_function("to JSON", |bencher| {
            bencher.iter(|| json::request_from_admitted(signal, &bytes));
        })
        .bench_function("from JSON", |bencher| {
            bencher.iter(|| json::lenient_request_to_protobuf(signal, &text));
        });
}

/// Each name ends with the bytes per item that it gives.
pub fn gzip(criterion: &mut Criterion, signal: Signal) {
    let bytes = processors::enriched(signal).bytes;
    let mut group = group(criterion, "gzip", signal);
    for effort in [Effort::Low, Effort::Medium, Effort::High] {
        let compress = || Coding::Gzip.compress_with(effort, &bytes);
        let size = compress().len() / crate::ITEMS as usize;
        group.bench_function(format!("{effort:?}, {size} B"), |bencher| bencher.iter(compress));
    }
}
