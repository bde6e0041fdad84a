//! The resources and scopes that generated items come from.

use std::sync::Arc;

use byoo_wire::otlp::Origin;
use byoo_wire::otlp::proto::{EntityRef, InstrumentationScope, Resource};
use byoo_wire::otlp::value::{attribute, text};

use super::content::Content;
use crate::workloads::vocabulary;

/// The kind of item whose scope sets every field, under the usual resource.
pub const OTHER_SCOPE: &str = "other-scope";
/// The kind of item whose resource is another service's, and sets every field.
pub const OTHER_RESOURCE: &str = "other-resource";
/// The kind of item whose resource and scope are empty.
pub const NO_RESOURCE: &str = "no-resource";

const SCHEMA_URL: &str = "https://opentelemetry.io/schemas/1.37.0";

/// The origin of each of these kinds of item. All but three kinds share one.
pub fn of_kinds(
    names: impl Iterator<Item = &'static str>,
    content: &mut Content,
) -> Vec<Arc<Origin>> {
    let attributes = vocabulary::RESOURCE.map(|(key, value)| attribute(key, text(value)));
    let usual = Arc::new(Origin {
        resource: Resource { attributes: attributes.into(), ..Resource::default() },
        scope: InstrumentationScope {
            name: "inference".into(),
            version: "0.3.0".into(),
            ..InstrumentationScope::default()
        },
        ..Origin::default()
    });
    let origin = |name| match name {
        OTHER_SCOPE => Arc::new(Origin {
            scope: other_scope(content),
            scope_schema_url: SCHEMA_URL.into(),
            ..Origin::clone(&usual)
        }),
        OTHER_RESOURCE => Arc::new(Origin {
            resource: other_resource(content),
            resource_schema_url: SCHEMA_URL.into(),
            ..Origin::clone(&usual)
        }),
        NO_RESOURCE => Arc::default(),
        _ => usual.clone(),
    };
    names.map(origin).collect()
}

fn other_scope(content: &mut Content) -> InstrumentationScope {
    InstrumentationScope {
        name: "tokenizer".into(),
        version: "2.1.0".into(),
        attributes: content.typed_attributes(),
        dropped_attributes_count: 3,
    }
}

fn other_resource(content: &mut Content) -> Resource {
    let named =
        [("service.name", "router"), ("service.version", "0.9.1"), ("host.name", "gpu-node-1")];
    let named = named.map(|(key, value)| attribute(key, text(value)));
    Resource {
        attributes: [named.into(), content.typed_attributes()].concat(),
        dropped_attributes_count: 2,
        entity_refs: vec![EntityRef {
            schema_url: SCHEMA_URL.into(),
            r#type: "service".into(),
            id_keys: vec!["service.name".into()],
            description_keys: vec!["service.version".into()],
        }],
    }
}
