//! What all Application Insights envelopes share.

use byoo_mocks::vendors::NativeKind;
use byoo_wire::otlp::proto::KeyValue;
use byoo_wire::otlp::{Origin, value};

use crate::translation::expected::Translation;
use crate::translation::limitations::azure::{LONG_TEXT, SHARED_KEY};
use crate::translation::pattern::{Pattern, Want, Wants, wants};
use crate::translation::reading::{self, text};

pub const LONGEST_MESSAGE: usize = 32_768;
const LONGEST_PROPERTY: usize = 8192;
pub const LONGEST_NAME: usize = 1024;
const LONGEST_KEY: usize = 150;
const LONGEST_ROLE: usize = 256;

/// An envelope that is being described.
pub struct Envelope<'a> {
    pub pattern: Pattern,
    pub tags: Wants,
    out: &'a mut Translation,
}

impl<'a> Envelope<'a> {
    pub fn new(kind: &str, unix_nanos: u64, origin: &Origin, out: &'a mut Translation) -> Self {
        let mut pattern = Pattern::new(NativeKind::AzureEnvelope, unix_nanos, 1);
        let envelope = wants([
            ("ver", Want::is(1).or_nothing()),
            ("name", Want::is(format!("Microsoft.ApplicationInsights.{kind}"))),
            ("time", Want::Anything),
            // Queries multiply counts by its inverse.
            ("sampleRate", Want::is(100).or_nothing()),
            ("seq", Want::Anything),
        ]);
        pattern.fields = wants([
            ("envelope", Want::Object(envelope)),
            ("baseType", Want::is(format!("{kind}Data"))),
            ("ver", Want::is(2)),
        ]);
        Self { pattern, tags: resource_tags(&origin.resource.attributes), out }
    }

    pub fn properties<'k>(&mut self, attributes: impl IntoIterator<Item = &'k KeyValue>) {
        for attribute in attributes {
            self.property(&attribute.key, Want::text(value::of(attribute.value.as_ref())));
        }
    }

    pub fn property(&mut self, key: &str, want: Want) {
        self.out.note_if(key.len() > LONGEST_KEY, LONG_TEXT);
        let key = key[..key.floor_char_boundary(LONGEST_KEY)].to_owned();
        self.out.note_if(self.pattern.set(key, want.cut(LONGEST_PROPERTY)), SHARED_KEY);
    }

    pub fn origin(&mut self, origin: &Origin) {
        self.properties(&origin.resource.attributes);
        for (key, value) in [
            ("instrumentationlibrary.name", &origin.scope.name),
            ("instrumentationlibrary.version", &origin.scope.version),
        ] {
            if !value.is_empty() {
                self.property(key, Want::is(value.as_str()));
            }
        }
    }

    /// Places it in a trace, below a span.
    pub fn operation(&mut self, trace_id: &[u8], parent_id: &[u8]) {
        let id = |bytes| reading::id(bytes).map_or(blank(), Want::is);
        self.tags.insert("ai.operation.id".into(), id(trace_id));
        self.tags.insert("ai.operation.parentId".into(), id(parent_id));
    }

    pub fn finish(mut self) {
        self.pattern.field("tags", Want::Object(self.tags));
        self.out.note_if(self.pattern.is_cut(), LONG_TEXT);
        self.out.expect(self.pattern);
    }
}

/// A string field that is empty or absent.
pub fn blank() -> Want {
    Want::is("").or_nothing()
}

fn resource_tags(resource: &[KeyValue]) -> Wants {
    let joined = |keys: [&str; 2], needed, separator| {
        let parts: Vec<_> = keys.iter().filter_map(|key| text(resource, key)).collect();
        text(resource, needed).map(|_| parts.join(separator).into())
    };
    let tags = [
        ("ai.cloud.role", joined(["service.namespace", "service.name"], "service.name", ".")),
        ("ai.cloud.roleInstance", text(resource, "service.instance.id")),
        ("ai.application.ver", text(resource, "service.version")),
        ("ai.device.osVersion", joined(["os.name", "os.version"], "os.name", " ")),
        ("ai.device.model", text(resource, "device.manufacturer")),
        ("ai.device.type", text(resource, "device.model.identifier")),
    ];
    let mut tags =
        wants(tags.map(|(key, text)| {
            (key, text.map_or(blank(), |text| Want::is(text).cut(LONGEST_ROLE)))
        }));
    tags.insert("ai.internal.sdkVersion".into(), Want::Anything);
    tags
}
