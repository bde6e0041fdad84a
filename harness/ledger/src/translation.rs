//! What each provider should store for an item. It is written from the vendors' formats, and
//! shares no code with any exporter.

mod azure;
mod bins;
mod datadog;
mod difference;
mod expected;
mod grafana;
mod limitations;
mod otlp;
mod pattern;
mod reading;
mod remote_write;
mod splunk;
#[cfg(test)]
mod tests;

use byoo_contract::Provider::{
    self, AzureMonitor, Datadog, GrafanaCloud, Kratos, KratosThanos, OtelCollector, Prometheus,
    ServiceNow, Splunk,
};
use byoo_wire::otlp::{Item, Origin};

pub use self::difference::Difference;
pub use self::expected::Expected;
pub(crate) use self::expected::{Limitation, Translation};
pub use self::limitations::LIMITATION_ROWS;
pub(crate) use self::otlp::leaves;

/// What `provider` should store for `item`. `previous` is the point before it in its series.
pub fn translate(provider: Provider, item: &Item, previous: Option<&Item>) -> Translation {
    translate_owned(provider, item.clone(), || previous.cloned())
}

/// As [`translate`], for a caller that makes items on demand. Few providers need `previous`.
pub(crate) fn translate_owned(
    provider: Provider,
    item: Item,
    previous: impl FnOnce() -> Option<Item>,
) -> Translation {
    let mut out = Translation::default();
    match provider {
        AzureMonitor => azure::translate(&item, &mut out),
        Datadog => datadog::translate(&item, previous().as_ref(), &mut out),
        KratosThanos | Prometheus => remote_write::translate(&item, &mut out),
        Splunk => splunk::translate(&item, &mut out),
        GrafanaCloud => grafana::translate(item, &mut out),
        Kratos | OtelCollector | ServiceNow => {
            out.records = vec![Expected::Otlp(item)];
        }
    }
    out
}

/// Whether `provider` stores every item just as it gets it.
pub(crate) fn stores_whole(provider: Provider) -> bool {
    match provider {
        Kratos | OtelCollector | ServiceNow => true,
        AzureMonitor | Datadog | GrafanaCloud | KratosThanos | Prometheus | Splunk => false,
    }
}

/// The record in which `provider` should store a resource, if it keeps one apart from its items.
pub(crate) fn translate_resource(provider: Provider, origin: &Origin) -> Option<Expected> {
    match provider {
        KratosThanos | Prometheus => remote_write::target_info(origin).map(Expected::Native),
        AzureMonitor | Datadog | GrafanaCloud | Kratos | OtelCollector | ServiceNow | Splunk => {
            None
        }
    }
}
