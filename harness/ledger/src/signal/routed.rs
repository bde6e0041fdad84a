//! The items of one signal on their way through a user's config, whose processors may be meant to
//! change or drop them, and may remove their markers.

use std::collections::{BTreeMap, HashMap};
use std::sync::OnceLock;

use byoo_config::Route;
use byoo_contract::Provider;
use byoo_mocks::vendors::Record;
use byoo_mocks::workloads::{ID_KEY, LINE_KEY, SERIES_KEY, basic_kind_names};
use byoo_wire::otlp::{Body, Item};
use parking_lot::Mutex;
use roaring::RoaringBitmap as Ids;

use super::SignalLedger;
use crate::comparison::{Affected, Cause, ChangeKind, Example, StreamEffects, fields};
use crate::summary::content;
use crate::translation::Difference;

/// Limit: items of a signal that are recognised without their marker. Past it: they count as missing.
const MOST_INDEXED: u32 = 2_000_000;
/// Limit: items of one millisecond or span that are told apart without their marker. Past it: they count as missing.
const MOST_CANDIDATES: usize = 1_000;
const MILLISECOND: u64 = 1_000_000;

pub(super) struct Routed {
    pub route: Route,
    /// Whether what the route explains is noted for approval. Otherwise it is only a failure.
    notes_effects: bool,
    began: u64,
    changes: Mutex<BTreeMap<Cause, Affected>>,
    index: OnceLock<Index>,
}

/// The items by what is left of them without a marker.
#[derive(Default)]
struct Index {
    by_span: HashMap<String, Vec<u32>>,
    by_millisecond: HashMap<u64, Vec<u32>>,
}

fn span_id(item: &Item) -> Option<String> {
    let id = match &item.body {
        Body::Log(log) => &log.span_id,
        Body::Span(span) => &span.span_id,
        Body::Point(_) => return None,
    };
    (!id.is_empty()).then(|| hex::encode(id))
}

fn millisecond(item: &Item) -> u64 {
    match &item.body {
        Body::Log(log) if log.time_unix_nano == 0 => log.observed_time_unix_nano / MILLISECOND,
        _ => item.time_unix_nano() / MILLISECOND,
    }
}

impl SignalLedger {
    /// The same ledger, for items that take `route`. If it `notes_effects`, it keeps what the
    /// route's components may have done to them.
    #[must_use]
    pub fn through(self, route: &Route, notes_effects: bool) -> Self {
        let (route, began, (changes, index)) = (route.clone(), fields::now(), Default::default());
        Self { routed: Some(Routed { route, notes_effects, began, changes, index }), ..self }
    }

    /// The item that a record without a marker stands for, by its span id or its time.
    pub(super) fn identify_unmarked(&self, record: &Record) -> Option<u32> {
        let routed = self.routed.as_ref().filter(|routed| routed.route.flow.may_change())?;
        // A point from the workload's page has a marker of its own, and may share an item's time.
        if record.attribute(LINE_KEY).is_some() {
            return None;
        }
        let index = routed.index.get_or_init(|| self.index());
        let (span, time) = match record {
            Record::Otlp(item) => (span_id(item), millisecond(item)),
            Record::Native(native) => {
                (record.attribute("span_id").map(Into::into), native.unix_nanos / MILLISECOND)
            }
        };
        let of_span = span.and_then(|span| index.by_span.get(&span));
        let candidates = of_span.or_else(|| index.by_millisecond.get(&time))?;
        if candidates.len() > MOST_CANDIDATES {
            return None;
        }
        // All of a second's points share its time, so comparing with each would take too long.
        let name_of = |id: u32| Record::Otlp(self.traffic.item(id)).metric_name().map(plain);
        let named = record.metric_name().map(plain);
        let is_namesake = |id: &u32| {
            named.as_ref().zip(name_of(*id)).is_some_and(|(whole, part)| whole.contains(&part))
        };
        let namesakes: Vec<_> = candidates.iter().copied().filter(is_namesake).collect();
        self.nearest(if namesakes.is_empty() { candidates } else { &namesakes }, record)
    }

    fn index(&self) -> Index {
        let mut index = Index::default();
        for id in 0..self.traffic.count().min(MOST_INDEXED) {
            let item = self.traffic.item(id);
            if let Some(span) = span_id(&item) {
                index.by_span.entry(span).or_default().push(id);
            }
            index.by_millisecond.entry(millisecond(&item)).or_default().push(id);
        }
        index
    }

    /// The route, if something on it could be meant to change items.
    fn changing_route(&self) -> Option<&Routed> {
        self.routed.as_ref().filter(|Routed { route, notes_effects, .. }| {
            *notes_effects && route.may_change(self.provider)
        })
    }

    pub(super) fn note_changes(&self, id: u32, differences: &[Difference]) {
        let Some(routed) = self.changing_route() else { return };
        let (sent, is_native) = (self.traffic.item(id), self.provider != Provider::OtelCollector);
        let mask = fields::Mask::new(&sent, routed.began, is_native);
        let presence = [Difference::new("presence", "nothing", "a record")];
        for Difference { field, expected, actual } in
            if differences.is_empty() { &presence } else { differences }
        {
            if [ID_KEY, SERIES_KEY].iter().any(|marker| field.ends_with(marker)) {
                continue;
            }
            let [before, after] = [expected, actual]
                .map(|text| (text != "nothing").then(|| mask.apply(field, text.clone())));
            let kind = match (&before, &after) {
                (None, _) => ChangeKind::Added,
                (_, None) => ChangeKind::Removed,
                _ => ChangeKind::Changed,
            };
            let cause = Cause { signal: self.signal(), kind, field: Some(field.clone()) };
            let is_sample = self.traffic.source_line(id).is_some();
            routed.changes.lock().entry(cause).or_default().add(
                id,
                is_sample,
                Example { before, after },
            );
        }
    }

    /// What the route's components may have done to the items. The ledger must have been closed.
    pub(crate) fn effects(&self) -> Option<StreamEffects> {
        let Routed { route, changes, .. } = self.routed.as_ref()?;
        let (state, mut causes) = (self.state.lock(), changes.lock().clone());
        let explains_changes = self.changing_route().is_some();
        let partial = state.incomplete.keys().collect::<Ids>() - &state.rejected.all;
        let unseen = &state.outstanding - &state.rejected.all - &state.deferred.all;
        let may_drop = explains_changes && route.flow.may_drop();
        // A vendor's format may have no room for an odd kind of item, but has for an everyday one.
        let basic = basic_kind_names(self.signal());
        let is_odd = |id: u32| {
            self.traffic.source_line(id).is_none() && !basic.contains(&&*self.traffic.kind(id))
        };
        let may_be_dropped = |&id: &u32| {
            may_drop || explains_changes && self.provider != Provider::OtelCollector && is_odd(id)
        };
        let may_repeat = may_drop || explains_changes && route.exporters.len() > 1;
        for (kind, field, ids) in [
            (
                ChangeKind::Missing,
                None,
                (&unseen - &partial).iter().filter(may_be_dropped).collect(),
            ),
            (
                ChangeKind::Missing,
                Some("some records"),
                if explains_changes { &state.outstanding & &partial } else { Ids::new() },
            ),
            (
                ChangeKind::Extra,
                None,
                if may_repeat { state.duplicated.clone() } else { Ids::new() },
            ),
        ] {
            for id in ids {
                let cause = Cause { signal: self.signal(), kind, field: field.map(Into::into) };
                let affected = causes.entry(cause).or_default();
                let is_sample = self.traffic.source_line(id).is_some();
                let before =
                    affected.wants_example(is_sample).then(|| content(self.traffic.item(id)));
                let after = state.incomplete.get(&id).filter(|_| field.is_some()).map(|parts| {
                    format!(
                        "{} of {} records",
                        parts.iter().filter(|has_arrived| **has_arrived).count(),
                        parts.len()
                    )
                });
                affected.add(id, is_sample, Example { before, after });
            }
        }
        Some(StreamEffects {
            traffic: Some(self.traffic.clone()),
            is_complete: state.acknowledged == state.attempted,
            sent: state.attempted.len() - state.unrepresentable.len(),
            arrived: &state.arrived | &partial,
            altered: if explains_changes {
                &state.altered.all & &state.arrived
            } else {
                Ids::new()
            },
            explains_changes,
            causes,
        })
    }
}

/// A name as any provider would spell it, without its separators.
fn plain(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).collect()
}
