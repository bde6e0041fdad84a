//! What all Application Insights envelopes share.

use std::borrow::Cow;

use byoo_mocks::vendors::NativeKind;
use byoo_wire::otlp::proto::KeyValue;
use byoo_wire::otlp::{Origin, value};

use crate::translation::expected::Translation;
use crate::translation::limitations::azure::{EMPTY_MESSAGE, LONG_TEXT, SHARED_KEY};
use crate::translation::pattern::{Pattern, Want, Wants, wants};
use crate::translation::reading::{self, text};

pub const LONGEST_MESSAGE: usize = 32_768;
const LONGEST_PROPERTY: usize = 8192;
pub const LONGEST_NAME: usize = 1024;
const LONGEST_KEY: usize = 150;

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

    /// What a message field should hold for `text`.
    pub fn message(&mut self, text: Want) -> Want {
        let is_empty = text == Want::is("");
        self.out.note_if(is_empty, EMPTY_MESSAGE);
        if is_empty { Want::is("n/a") } else { text.cut(LONGEST_MESSAGE) }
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
    let tag =
        |text: Option<Cow<str>>, longest| text.map_or(blank(), |text| Want::is(text).cut(longest));
    let mut tags = wants([
        (
            "ai.cloud.role",
            tag(joined(["service.namespace", "service.name"], "service.name", "."), 256),
        ),
        ("ai.cloud.roleInstance", tag(text(resource, "service.instance.id"), 256)),
        ("ai.application.ver", tag(text(resource, "service.version"), 1024)),
        ("ai.device.osVersion", tag(joined(["os.name", "os.version"], "os.name", " "), 256)),
        ("ai.device.model", tag(text(resource, "device.manufacturer"), 256)),
        ("ai.device.type", tag(text(resource, "device.model.identifier"), 64)),
    ]);
    tags.insert("ai.internal.sdkVersion".into(), Want::Anything);
    tags
}
