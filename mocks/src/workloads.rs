//! Synthetic GPU workloads: telemetry that can be recognised again, and the client that sends it.

mod capture;
mod combined;
mod exposed;
mod generated;
mod inference;
mod lines;
mod portal;
mod recorded;
mod recorder;
mod replay;
mod sender;
mod vocabulary;

use std::borrow::Cow;
use std::ops::Range;

use byoo_contract::Signal;
use byoo_wire::otlp::{Item, encode_items};
pub use capture::{Capture, Captured};
pub use combined::Combined;
pub use exposed::{EXPOSED_HOST, EXPOSED_PORT, Exposed, LINE_KEY};
pub use generated::{Generated, Kinds, UnknownKind, basic_kind_names, kind_names};
pub use inference::serve_requests;
pub use lines::Lines;
pub use opentelemetry_sdk::error::OTelSdkError as SdkError;
pub use portal::stream_sessions;
pub use recorded::Recorded;
pub use replay::shift_to;
pub use sender::{Encoding, Reply, Sender, SenderError};

/// The attribute that holds a log record's or span's id. No provider rewrites this spelling.
pub const ID_KEY: &str = "byoo_id";
/// The attribute that holds a point's series number. With its whole second, it gives the id.
pub const SERIES_KEY: &str = "byoo_series";

const NANOS_PER_SECOND: u64 = 1_000_000_000;

/// The items of one signal that a workload sends, numbered from zero in sending order.
pub trait Traffic: Send + Sync {
    /// The signal of every item.
    fn signal(&self) -> Signal;

    /// How many items there are.
    fn count(&self) -> u32;

    /// The item numbered `id`, which must be below [`count`](Self::count).
    fn item(&self, id: u32) -> Item;

    /// The export request that holds these items, in order.
    fn request(&self, ids: Range<u32>) -> Vec<u8> {
        encode_items(self.signal(), ids.map(|id| self.item(id)))
    }

    /// Whether it is certain that no list of attributes has a key twice.
    fn has_unique_keys(&self) -> bool {
        false
    }

    /// What sort of item `id` is, such as `empty-body`. Reports and known findings group by it.
    fn kind(&self, id: u32) -> Cow<'_, str>;

    /// The file and line that item `id` is from, if it is one of a user's.
    fn source_line(&self, _id: u32) -> Option<&str> {
        None
    }

    /// The point before `id` in its series.
    fn previous(&self, _id: u32) -> Option<u32> {
        None
    }

    /// The id of the point that a series has at a second.
    fn point_at(&self, _series: u32, _unix_seconds: u64) -> Option<u32> {
        None
    }

    /// Where a series can have several points in one second, those that a record of this time may be.
    fn points_near(&self, _series: u32, _unix_nanos: u64) -> &[u32] {
        &[]
    }
}

impl std::fmt::Debug for dyn Traffic {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.count(), self.signal().lowercase())
    }
}

/// Providers that store differences treat a cumulative series' first point apart from the rest,
/// so it is a kind of its own.
fn point_kind(name: &str, starts_cumulative_series: bool) -> Cow<'_, str> {
    if starts_cumulative_series { format!("first-{name}").into() } else { name.into() }
}
