//! The OpenAPI schemas of fields whose types cannot derive one.

use byoo_contract::{Protocol, Provider, Signal};
use utoipa::openapi::schema::{
    Array, ArrayBuilder, Object, ObjectBuilder, OneOfBuilder, Schema, Type,
};

pub(crate) fn text() -> ObjectBuilder {
    ObjectBuilder::new().schema_type(Type::String)
}

pub(crate) fn one_of(names: &[&'static str]) -> Object {
    text().enum_values(Some(names.iter().copied())).build()
}

pub(crate) fn protocol() -> Object {
    one_of(Protocol::NAMES)
}

pub(crate) fn provider() -> Object {
    one_of(Provider::NAMES)
}

pub(crate) fn signals() -> Array {
    ArrayBuilder::new().items(one_of(Signal::NAMES)).min_items(Some(1)).build()
}

pub(crate) fn secret_value() -> Schema {
    let fields = ObjectBuilder::new().additional_properties(Some(text()));
    OneOfBuilder::new().item(text().min_length(Some(1))).item(fields).build().into()
}
