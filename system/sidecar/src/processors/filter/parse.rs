//! Reads an OTTL condition, and names whatever in it is not implemented.

use std::cmp::Ordering::{self, Equal, Greater, Less};
use std::iter::Peekable;
use std::sync::LazyLock;

use byoo_contract::Signal;
use byoo_wire::otlp::proto::SeverityNumber;
use byoo_wire::otlp::value::{self, Value};
use regex::Regex;

use super::condition::{Condition, Operand, Owner};
use crate::config::ConfigError;

const MAX_DEPTH: usize = 32;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#""(?:[^"\\]|\\.)*"|-?[[:word:].]+|[=!<>]=|\S"#).expect("the pattern is valid")
});

/// `context` is what a path such as `name` belongs to, or empty if paths must say.
pub fn condition(text: &str, signal: Signal, context: &str) -> Result<Condition, ConfigError> {
    let tokens = TOKEN.find_iter(text).map(|token| token.as_str()).peekable();
    let mut parser = Parser { tokens, signal, context };
    let condition = parser.any(0)?;
    parser.tokens.next().map_or(Ok(condition), |extra| Err(unexpected(extra)))
}

fn unexpected(token: &str) -> ConfigError {
    match token {
        "" => ConfigError::new("the condition ends too soon"),
        _ => {
            ConfigError::new(format!("`{token}` is out of place, or OTTL that is not implemented"))
        }
    }
}

struct Parser<'a, I: Iterator> {
    tokens: Peekable<I>,
    signal: Signal,
    context: &'a str,
}

impl<'a, I: Iterator<Item = &'a str>> Parser<'a, I> {
    fn next(&mut self) -> &'a str {
        self.tokens.next().unwrap_or_default()
    }

    fn skip(&mut self, token: &str) -> bool {
        self.tokens.next_if_eq(&token).is_some()
    }

    fn expect(&mut self, token: &str) -> Result<(), ConfigError> {
        if self.skip(token) { Ok(()) } else { Err(unexpected(self.next())) }
    }

    fn any(&mut self, depth: usize) -> Result<Condition, ConfigError> {
        let mut choices = Vec::new();
        while choices.is_empty() || self.skip("or") {
            let mut parts = vec![self.term(depth)?];
            while self.skip("and") {
                parts.push(self.term(depth)?);
            }
            choices.push(Condition::All(parts));
        }
        Ok(Condition::Any(choices))
    }

    fn term(&mut self, depth: usize) -> Result<Condition, ConfigError> {
        if depth > MAX_DEPTH {
            return Err(ConfigError::new(format!("it is nested more than {MAX_DEPTH} deep")));
        }
        if self.skip("not") {
            return Ok(Condition::Not(Box::new(self.term(depth + 1)?)));
        }
        if self.skip("(") {
            let inner = self.any(depth + 1)?;
            return self.expect(")").map(|()| inner);
        }
        if self.skip("IsMatch") {
            self.expect("(")?;
            let operand = self.operand()?;
            self.expect(",")?;
            let pattern = Regex::new(&self.string()?).map_err(ConfigError::new)?;
            return self.expect(")").map(|()| Condition::IsMatch(operand, pattern));
        }
        let left = self.operand()?;
        let test: fn(Option<Ordering>) -> bool = match (self.tokens.peek().copied(), &left) {
            (Some("=="), _) => |order| order == Some(Equal),
            (Some("!="), _) => |order| order != Some(Equal),
            (Some("<"), _) => |order| order == Some(Less),
            (Some(">"), _) => |order| order == Some(Greater),
            (Some("<="), _) => |order| matches!(order, Some(Less | Equal)),
            (Some(">="), _) => |order| matches!(order, Some(Greater | Equal)),
            (_, Operand::Literal(Some(Value::BoolValue(it)))) => {
                return Ok(Condition::Constant(*it));
            }
            _ => return Err(unexpected(self.next())),
        };
        self.next();
        Ok(Condition::Compare(left, test, self.operand()?))
    }

    fn string(&mut self) -> Result<String, ConfigError> {
        let token = self.next();
        serde_json::from_str(token).map_err(|_| unexpected(token))
    }

    fn operand(&mut self) -> Result<Operand, ConfigError> {
        let token = self.next();
        if token == "nil" {
            return Ok(Operand::Literal(None));
        }
        let severity = || SeverityNumber::from_str_name(token).map(|severity| severity as i64);
        let literal = (serde_json::from_str::<String>(token).ok().map(value::text))
            .or_else(|| token.parse().ok().or_else(severity).map(Value::IntValue))
            .or_else(|| token.parse().ok().map(Value::DoubleValue))
            .or_else(|| token.parse().ok().map(Value::BoolValue));
        match literal {
            Some(literal) => Ok(Operand::Literal(Some(literal))),
            None => self.path(token),
        }
    }

    fn path(&mut self, token: &str) -> Result<Operand, ConfigError> {
        let (context, field) = token.split_once('.').unwrap_or((self.context, token));
        let owner = match (context, self.signal) {
            ("resource", _) => Owner::Resource,
            ("scope" | "instrumentation_scope", _) => Owner::Scope,
            ("metric", Signal::Metrics) => Owner::Metric,
            ("datapoint", Signal::Metrics) | ("log", Signal::Logs) | ("span", Signal::Traces) => {
                Owner::Item
            }
            _ => return Err(unexpected(token)),
        };
        Ok(match (context, field) {
            ("metric" | "scope" | "instrumentation_scope", "name") => Operand::Text(owner, 1),
            ("metric", "description") => Operand::Text(owner, 2),
            ("metric", "unit") | ("log", "severity_text") => Operand::Text(owner, 3),
            ("span", "name") => Operand::Text(owner, 5),
            ("log", "severity_number") => Operand::Integer(2),
            ("log", "body") => Operand::LogBody,
            (_, "attributes") if context != "metric" => {
                self.expect("[")?;
                let key = self.string()?;
                self.expect("]")?;
                Operand::Attribute(owner, key)
            }
            _ => return Err(unexpected(token)),
        })
    }
}
