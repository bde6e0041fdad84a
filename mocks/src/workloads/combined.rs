//! Generated items, followed by a user's samples.

use std::borrow::Cow;

use byoo_contract::Signal;
use byoo_wire::otlp::Item;

use super::{Generated, Recorded, Traffic};

/// Two kinds of traffic under one run of ids.
pub struct Combined {
    generated: Generated,
    samples: Recorded,
}

impl Combined {
    /// `samples` must be numbered from the count of `generated`.
    pub fn new(generated: Generated, samples: Recorded) -> Self {
        Self { generated, samples }
    }

    /// The traffic that has an item. A series is numbered no higher than its first point.
    fn part(&self, id: u32) -> &dyn Traffic {
        if id < self.generated.count() { &self.generated } else { &self.samples }
    }
}

impl Traffic for Combined {
    fn signal(&self) -> Signal {
        self.generated.signal()
    }

    fn count(&self) -> u32 {
        self.samples.count()
    }

    fn item(&self, id: u32) -> Item {
        self.part(id).item(id)
    }

    fn kind(&self, id: u32) -> Cow<'_, str> {
        self.part(id).kind(id)
    }

    fn source_line(&self, id: u32) -> Option<&str> {
        self.part(id).source_line(id)
    }

    fn previous(&self, id: u32) -> Option<u32> {
        self.part(id).previous(id)
    }

    fn point_at(&self, series: u32, unix_seconds: u64) -> Option<u32> {
        self.part(series).point_at(series, unix_seconds)
    }

    fn points_near(&self, series: u32, unix_nanos: u64) -> &[u32] {
        self.samples.points_near(series, unix_nanos)
    }
}
