//! The resources and scopes of a validated export request. All signals number them alike.

use byoo_wire::protobuf::{child, children, find};

use super::Attributes;

pub struct Resource<'a> {
    pub attributes: Attributes<'a>,
    message: &'a [u8],
}

pub struct Scope<'a> {
    pub name: &'a str,
    pub version: &'a str,
    pub attributes: Attributes<'a>,
    message: &'a [u8],
}

pub fn resources(batch: &[u8]) -> impl Iterator<Item = Resource<'_>> {
    children(batch, 1)
        .map(|message| Resource { attributes: Attributes::of(child(message, 1), 1), message })
}

impl<'a> Resource<'a> {
    /// The scopes that hold something.
    pub fn scopes(&self) -> impl Iterator<Item = Scope<'a>> + use<'a> {
        children(self.message, 2).filter(|message| find(message, 2).is_some()).map(|message| {
            let scope = child(message, 1);
            let text = |number| find(scope, number).map_or("", |field| field.text());
            Scope { name: text(1), version: text(2), attributes: Attributes::of(scope, 3), message }
        })
    }
}

impl<'a> Scope<'a> {
    /// Each log record, span or metric, still encoded.
    pub fn items(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        children(self.message, 2)
    }
}

/// A trace or span id, or nothing if it is all zeros, which means the same.
pub fn id(bytes: &[u8]) -> &[u8] {
    if bytes.iter().all(|byte| *byte == 0) { &[] } else { bytes }
}
