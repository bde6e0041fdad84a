//! What an exporter's own settings add to an item, stated as the item that would give the same
//! records with the default settings.

use std::sync::Arc;

use byoo_config::ExporterSettings;
use byoo_wire::otlp::proto::{InstrumentationScope, KeyValue};
use byoo_wire::otlp::value::{attribute, text};
use byoo_wire::otlp::{Body, Item};

/// The resource attributes that remote write turns into `job` and `instance`.
const IDENTIFYING: [&str; 3] = ["service.name", "service.namespace", "service.instance.id"];

pub fn apply(settings: &ExporterSettings, mut item: Item) -> Item {
    if *settings == ExporterSettings::default() {
        return item;
    }
    if settings.copies_resource {
        for pair in item.origin.resource.attributes.clone() {
            item.attributes_mut().retain(|own| own.key != pair.key);
            item.attributes_mut().push(pair);
        }
    }
    let origin = Arc::make_mut(&mut item.origin);
    let resource = &mut origin.resource.attributes;
    insert(resource, &settings.resource_defaults);
    if settings.omits_target_info {
        resource.retain(|pair| IDENTIFYING.contains(&&*pair.key));
    } else if resource.iter().any(|pair| !IDENTIFYING.contains(&&*pair.key)) {
        insert(resource, &settings.external_labels);
    }
    if settings.omits_scope {
        origin.scope = InstrumentationScope::default();
    }
    insert(item.attributes_mut(), &settings.external_labels);
    if let Body::Point(point) = &mut item.body {
        let metric = Arc::make_mut(&mut point.metric);
        if let Some(namespace) = &settings.namespace {
            metric.name = format!("{namespace}_{}", metric.name);
        }
        if settings.omits_suffixes {
            (metric.unit, metric.monotonic) = (String::new(), false);
        }
    }
    item
}

fn insert<'a>(
    attributes: &mut Vec<KeyValue>,
    defaults: impl IntoIterator<Item = (&'a String, &'a String)>,
) {
    for (key, value) in defaults {
        if !attributes.iter().any(|pair| pair.key == *key) {
            attributes.push(attribute(key, text(value)));
        }
    }
}
