//! What all of Application Insights' envelopes have in common.

use crate::exporters::translate::{Attributes, Keys, Prepared, Scope, cut, json};

/// The service's limits, in bytes.
pub const LONGEST_MESSAGE: usize = 32_768;
pub const LONGEST_NAME: usize = 1024;
pub const LONGEST_VALUE: usize = 8192;
const LONGEST_KEY: usize = 150;

/// The members that follow the key.
const CONSTANTS: &str = r#""ver":1,"sampleRate":100,"seq":"","#;

/// How every envelope starts. The key comes first so that a new one is easy to put in.
pub fn opening(instrumentation_key: &str) -> String {
    json::to_text(|out| {
        out.push(b'{');
        json::text_member(out, "iKey", instrumentation_key);
    })
}

/// `text` as a message. The service refuses an empty one, for which Microsoft's SDKs send `n/a`.
pub fn message(text: &str) -> &str {
    if text.is_empty() { "n/a" } else { cut(text, LONGEST_MESSAGE) }
}

/// The rest of an envelope.
pub fn after_opening(envelope: &[u8]) -> &[u8] {
    // Inside the key, a quotation mark would be escaped.
    let start = envelope.windows(CONSTANTS.len()).position(|window| window == CONSTANTS.as_bytes());
    &envelope[start.unwrap_or_default()..]
}

/// Writes the envelopes of one resource and scope.
pub struct Envelopes<'a> {
    opening: &'a str,
    tags: Vec<u8>,
    origin: Prepared<'a>,
    keys: Keys<'a>,
}

impl<'a> Envelopes<'a> {
    pub fn new(opening: &'a str, resource: &Attributes<'a>, scope: &Scope<'a>) -> Self {
        let library = [
            ("instrumentationlibrary.name", scope.name),
            ("instrumentationlibrary.version", scope.version),
        ];
        let library = library.into_iter().filter(|(_, text)| !text.is_empty());
        let properties = library.map(|(key, text)| (key, text.into()));
        let mut origin = Prepared::default();
        for (key, text) in properties.chain(resource.iter().map(|(key, it)| (key, it.text()))) {
            origin.add(cut(key, LONGEST_KEY), |out, key| write_property(out, key, &text));
        }
        Self { opening, tags: resource_tags(resource), origin, keys: Keys::default() }
    }

    /// Writes one envelope. `tags` and `data` add members to those two objects.
    pub fn write(
        &mut self,
        out: &mut Vec<u8>,
        (kind, time): (&str, u64),
        tags: impl FnOnce(&mut Vec<u8>),
        data: impl FnOnce(&mut Vec<u8>),
        properties: impl FnOnce(&mut Properties<'_, 'a>),
    ) {
        json::raw(out, self.opening);
        json::raw(out, CONSTANTS);
        json::raw(out, r#""name":"Microsoft.ApplicationInsights."#);
        json::raw(out, kind);
        json::raw(out, r#"","time":"#);
        json::time(out, time, None);
        json::raw(out, r#","tags":{"#);
        out.extend_from_slice(&self.tags);
        tags(out);
        json::close(out, b'}');
        json::raw(out, r#","data":{"baseType":""#);
        json::raw(out, kind);
        json::raw(out, r#"Data","baseData":{"ver":2,"#);
        data(out);
        json::raw(out, r#""properties":{"#);
        self.keys.clear();
        properties(&mut Properties { out, keys: &mut self.keys, origin: &self.origin });
        json::close(out, b'}');
        json::raw(out, "}}}\n");
    }
}

/// An envelope's `properties`. The first value for a key stays.
pub struct Properties<'w, 'a> {
    out: &'w mut Vec<u8>,
    keys: &'w mut Keys<'a>,
    origin: &'w Prepared<'a>,
}

impl<'a> Properties<'_, 'a> {
    pub fn add(&mut self, key: &'a str, text: &str) {
        let key = cut(key, LONGEST_KEY);
        if self.keys.claim(key) {
            write_property(self.out, key, text);
        }
    }

    /// Adds the scope's name and version, and the resource's attributes.
    pub fn add_origin(&mut self) {
        self.origin.write(self.out, self.keys);
    }

    /// Adds an item's attributes, and then its origin's.
    pub fn add_all(&mut self, attributes: &Attributes<'a>) {
        attributes.iter().for_each(|(key, value)| self.add(key, &value.text()));
        self.add_origin();
    }
}

fn write_property(out: &mut Vec<u8>, key: &str, text: &str) {
    json::text_member(out, key, cut(text, LONGEST_VALUE));
}

/// Writes the tags that place an envelope in a trace.
pub fn operation_tags(out: &mut Vec<u8>, trace_id: &[u8], parent_id: &[u8]) {
    json::member(out, "ai.operation.id", |out| json::hex(out, trace_id));
    json::member(out, "ai.operation.parentId", |out| json::hex(out, parent_id));
}

fn resource_tags(resource: &Attributes<'_>) -> Vec<u8> {
    let get = |key| resource.get(key).map(|value| value.text().into_owned());
    let role = get("service.name").map(|name| match get("service.namespace") {
        Some(namespace) => format!("{namespace}.{name}"),
        None => name,
    });
    let system = get("os.name").map(|name| match get("os.version") {
        Some(version) => format!("{name} {version}"),
        None => name,
    });
    let mut out = Vec::new();
    for (tag, text, limit) in [
        ("ai.application.ver", get("service.version"), 1024),
        ("ai.cloud.role", role, 256),
        ("ai.cloud.roleInstance", get("service.instance.id"), 256),
        ("ai.device.model", get("device.manufacturer"), 256),
        ("ai.device.osVersion", system, 256),
        ("ai.device.type", get("device.model.identifier"), 64),
        ("ai.internal.sdkVersion", Some(concat!("byoo-", env!("CARGO_PKG_VERSION")).into()), 64),
    ] {
        if let Some(text) = text {
            json::text_member(&mut out, tag, cut(&text, limit));
        }
    }
    out
}
