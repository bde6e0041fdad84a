//! The part of OTTL that is implemented, and what it means.

use std::borrow::Cow;
use std::cmp::Ordering;

use byoo_wire::otlp::proto::AnyValue;
use byoo_wire::otlp::value::{self, Value};
use byoo_wire::protobuf::{child, find};
use prost::Message;
use regex::Regex;

use crate::processors::actions::attribute;
use crate::splice::Item;

/// The messages around an item.
#[derive(Default)]
pub struct Surroundings<'a> {
    pub resource: &'a [u8],
    pub scope: &'a [u8],
    pub metric: &'a [u8],
}

pub enum Condition {
    Constant(bool),
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
    /// The test is given how the two compare, or nothing if they cannot.
    Compare(Operand, fn(Option<Ordering>) -> bool, Operand),
    IsMatch(Operand, Regex),
}

pub enum Operand {
    Literal(Option<Value>),
    /// A string field of a message.
    Text(Owner, u32),
    /// An integer field of the item.
    Integer(u32),
    LogBody,
    Attribute(Owner, String),
}

#[derive(Clone, Copy)]
pub enum Owner {
    Resource,
    Scope,
    Metric,
    Item,
}

impl Condition {
    pub fn holds(&self, around: &Surroundings<'_>, item: Item<'_>) -> bool {
        match self {
            Self::Constant(holds) => *holds,
            Self::Not(inner) => !inner.holds(around, item),
            Self::All(parts) => parts.iter().all(|part| part.holds(around, item)),
            Self::Any(parts) => parts.iter().any(|part| part.holds(around, item)),
            Self::Compare(left, test, right) => {
                test(compare(left.of(around, item).as_deref(), right.of(around, item).as_deref()))
            }
            Self::IsMatch(operand, pattern) => operand
                .of(around, item)
                .is_some_and(|found| pattern.is_match(&value::to_text(Some(&found)))),
        }
    }
}

impl Operand {
    fn of(&self, around: &Surroundings<'_>, item: Item<'_>) -> Option<Cow<'_, Value>> {
        // Each message, with the number of its attributes field.
        let message = |owner| match owner {
            Owner::Resource => (around.resource, 1),
            Owner::Scope => (around.scope, 3),
            Owner::Metric => (around.metric, 12),
            Owner::Item => (item.field.bytes, item.attributes),
        };
        Some(Cow::Owned(match *self {
            Self::Literal(ref literal) => return literal.as_ref().map(Cow::Borrowed),
            Self::Text(owner, number) => {
                value::text(find(message(owner).0, number).map_or("", |field| field.text()))
            }
            Self::Integer(number) => Value::IntValue(
                find(item.field.bytes, number).map_or(0, |field| field.scalar as i64),
            ),
            Self::LogBody => AnyValue::decode(child(item.field.bytes, 5)).ok()?.value?,
            Self::Attribute(owner, ref key) => attribute(message(owner).0, message(owner).1, key)?,
        }))
    }
}

/// Values of different types are never equal and have no order, except integers and doubles.
fn compare(left: Option<&Value>, right: Option<&Value>) -> Option<Ordering> {
    use Value::{BoolValue, DoubleValue, IntValue, StringValue};
    if left == right {
        return Some(Ordering::Equal);
    }
    match (left?, right?) {
        (StringValue(left), StringValue(right)) => left.partial_cmp(right),
        (BoolValue(left), BoolValue(right)) => left.partial_cmp(right),
        (IntValue(left), IntValue(right)) => left.partial_cmp(right),
        (IntValue(left), DoubleValue(right)) => (*left as f64).partial_cmp(right),
        (DoubleValue(left), IntValue(right)) => left.partial_cmp(&(*right as f64)),
        (DoubleValue(left), DoubleValue(right)) => left.partial_cmp(right),
        _ => None,
    }
}
