//! Grafana Cloud takes an item whole, if it takes it at all.

use byoo_contract::Signal;
use byoo_mocks::vendors::GrafanaLimit;
use byoo_wire::otlp::{Item, value};

use super::expected::{Expected, Translation};
use super::limitations::grafana::{DELTA, LARGE_METADATA, LONG_TEXT, MANY_LABELS};
use super::reading::pairs;

const LONGEST_VALUE: usize = 2048;

pub fn translate(item: Item, out: &mut Translation) {
    match GrafanaLimit::broken_by(&item) {
        Some(GrafanaLimit::Delta) => out.note(DELTA),
        Some(GrafanaLimit::Labels) => out.note(MANY_LABELS),
        Some(GrafanaLimit::MetadataEntries | GrafanaLimit::MetadataBytes) => {
            out.note(LARGE_METADATA);
        }
        None => {
            let is_long = |(_, attribute)| value::to_text(attribute).len() > LONGEST_VALUE;
            let is_cut = item.signal() != Signal::Logs && pairs(item.attributes()).any(is_long);
            out.note_if(is_cut, LONG_TEXT);
            out.records.push(Expected::Otlp(item));
        }
    }
}
