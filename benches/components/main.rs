//! The cost of each part that an item passes through: `cargo bench -p byoo [FILTER]`.
//!
//! Where a library does the same job, it is measured beside ours, so that a run gives a ratio.

mod codecs;
mod harness;
mod processors;

use byoo_contract::Signal;
use byoo_mocks::workloads::{Generated, Kinds, Traffic};
use byoo_wire::otlp::{Item, encode_items};
use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion, Throughput};

/// The items in each request.
const ITEMS: u32 = 1000;

fn traffic(signal: Signal) -> Generated {
    Generated::new(signal, ITEMS, &Kinds::Typical, 1, 1_800_000_000).expect("the kinds exist")
}

fn items(traffic: &Generated) -> impl Iterator<Item = Item> {
    (0..ITEMS).map(|id| traffic.item(id))
}

fn request(signal: Signal) -> Vec<u8> {
    encode_items(signal, items(&traffic(signal)))
}

/// A group whose benchmarks each handle one request.
fn group<'a>(
    criterion: &'a mut Criterion,
    name: &str,
    signal: Signal,
) -> BenchmarkGroup<'a, WallTime> {
    let mut group = criterion.benchmark_group(format!("{name}/{}", signal.lowercase()));
    group.throughput(Throughput::Elements(ITEMS.into()));
    group
}

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    let criterion = &mut Criterion::default().configure_from_args();
    for &signal in Signal::ALL {
        codecs::otlp(criterion, signal);
        codecs::gzip(criterion, signal);
        processors::each(criterion, signal);
        harness::ledger(criterion, signal);
    }
    harness::renderer(criterion);
    harness::diff(criterion);
    criterion.final_summary();
}
