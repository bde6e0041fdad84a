//! The service, operation, resource and type by which Datadog files a span.

use std::borrow::Cow;

use byoo_wire::otlp::proto::span::SpanKind::{self, Client, Consumer, Producer, Server};

use super::resource::is_among;
use crate::exporters::translate::{Attributes, Span, cut};

const LONGEST_NAME: usize = 100;
const LONGEST_RESOURCE: usize = 5000;

const HTTP_METHOD: &[&str] = &["http.request.method", "http.method"];
const DATABASE: &[&str] = &["db.system.name", "db.system"];

const SQL_DATABASES: &str = "actian.ingres adabas aws.redshift cache clickhouse cloudscape \
    cockroachdb coldfusion db2 derby edb filemaker firebird firebirdsql firstsql h2 h2database \
    hanadb hsqldb ibm.db2 ibm.informix ibm.netezza informix ingres instantdb interbase \
    intersystems.cache mariadb maxdb microsoft.sql_server mssql mysql netezza oracle oracle.db \
    other_sql pervasive pointbase postgresql progress redshift sap.hana sap.maxdb \
    softwareag.adabas sqlite sybase teradata vertica";

/// Databases that are a span type of their own.
const NAMED_DATABASES: &str = "cassandra elasticsearch memcached mongodb opensearch redis";

/// A span, with its resource to fall back on.
#[derive(Clone, Copy)]
pub struct Conventions<'s, 'a> {
    pub span: &'s Span<'a>,
    pub resource: &'s Attributes<'a>,
}

impl<'a> Conventions<'_, 'a> {
    /// The first of `keys` that is set.
    pub fn text(self, keys: &[&str]) -> Option<Cow<'a, str>> {
        keys.iter()
            .find_map(|key| self.span.attributes.text(key).or_else(|| self.resource.text(key)))
    }

    /// The same, made fit for a tag.
    pub fn tag(self, keys: &[&str]) -> Option<Cow<'a, str>> {
        self.text(keys).map(normalise_tag).filter(|text| !text.is_empty())
    }

    pub fn service(self) -> Cow<'a, str> {
        let Some(name) = self.text(&["service.name"]) else {
            return "otlpresourcenoservicename".into();
        };
        let name = normalise_tag(shorten(name, LONGEST_NAME));
        if name.is_empty() { "unnamed-service".into() } else { name }
    }

    pub fn operation(self) -> Cow<'a, str> {
        let name = self.tag(&["operation.name"]).or_else(|| self.conventional_operation());
        name.map_or(kind_name(self.span.kind).into(), |name| normalise_operation(&name).into())
    }

    fn conventional_operation(self) -> Option<Cow<'a, str>> {
        let kind = self.span.kind;
        let side =
            [(Client, "client"), (Server, "server")].into_iter().find(|entry| entry.0 == kind);
        let side = side.map(|(_, side)| side);
        let tag = |key| self.tag(&[key]);
        let name = if let Some(side) = side
            && self.text(HTTP_METHOD).is_some()
        {
            format!("http.{side}.request")
        } else if kind == Client
            && let Some(database) = self.tag(DATABASE)
        {
            format!("{database}.query")
        } else if matches!(kind, Client | Server | Producer | Consumer)
            && let Some(system) = tag("messaging.system")
            && let Some(operation) = tag("messaging.operation")
        {
            format!("{system}.{operation}")
        } else if let Some(side) = side
            && let Some(system) = tag("rpc.system")
        {
            if system == "aws-api" && kind == Client {
                format!("aws.{}.request", tag("rpc.service").as_deref().unwrap_or(side))
            } else {
                format!("{system}.{side}.request")
            }
        } else if kind == Client
            && let Some(provider) = tag("faas.invoked_provider")
            && let Some(function) = tag("faas.invoked_name")
        {
            format!("{provider}.{function}.invoke")
        } else if kind == Server
            && let Some(trigger) = tag("faas.trigger")
        {
            format!("{trigger}.invoke")
        } else if tag("graphql.operation.type").is_some() {
            "graphql.server.request".into()
        } else {
            let side = side?;
            match tag("network.protocol.name") {
                Some(protocol) => format!("{protocol}.{side}.request"),
                None => format!("{side}.request"),
            }
        };
        Some(name.into())
    }

    /// What the operation acted on. It is empty if the span has no name either.
    pub fn resource_name(self, span_type: &str) -> Cow<'a, str> {
        let join = |first: Cow<'a, str>, second: &[&str]| match self.text(second) {
            Some(second) => format!("{first} {second}").into(),
            None => first,
        };
        let pair = |first, second| self.text(&[first]).map(|first| join(first, second));
        let request = || {
            let method = self.text(HTTP_METHOD)?;
            let method = if method == "_OTHER" { "HTTP".into() } else { method };
            Some(join(method, if self.span.kind == Server { &["http.route"] } else { &[] }))
        };
        let name = (self.text(&["resource.name"]).or_else(request))
            .or_else(|| {
                pair(
                    "messaging.operation",
                    &["messaging.destination", "messaging.destination.name"],
                )
            })
            .or_else(|| pair("rpc.method", &["rpc.service"]))
            .or_else(|| pair("graphql.operation.type", &["graphql.operation.name"]))
            .or_else(|| {
                self.text(DATABASE).and_then(|_| self.text(&["db.statement", "db.query.text"]))
            })
            .unwrap_or(self.span.name.into());
        let name = shorten(name, LONGEST_RESOURCE);
        if matches!(span_type, "redis" | "valkey") { redis_commands(&name).into() } else { name }
    }

    pub fn span_type(self) -> Cow<'a, str> {
        if let Some(stated) = self.text(&["span.type"]) {
            return shorten(stated, LONGEST_NAME);
        }
        match self.span.kind {
            Server => "web".into(),
            Client => match self.tag(DATABASE) {
                None => "http".into(),
                Some(database) if is_among(NAMED_DATABASES, &database) => database,
                Some(database) if is_among(SQL_DATABASES, &database) => "sql".into(),
                Some(_) => "db".into(),
            },
            _ => "custom".into(),
        }
    }
}

fn kind_name(kind: SpanKind) -> &'static str {
    match kind {
        Server => "Server",
        Client => "Client",
        Producer => "Producer",
        Consumer => "Consumer",
        SpanKind::Internal | SpanKind::Unspecified => "Internal",
    }
}

fn shorten(text: Cow<'_, str>, limit: usize) -> Cow<'_, str> {
    if text.len() > limit { cut(&text, limit).to_owned().into() } else { text }
}

/// Lower case, with one `_` for each run of characters that a tag cannot have, and none at the end.
pub fn normalise_tag(text: Cow<'_, str>) -> Cow<'_, str> {
    const LONGEST: usize = 200;
    let is_plain = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b':' | b'.' | b'/' | b'-');
    if text.len() <= LONGEST && text.bytes().all(is_plain) {
        return text;
    }
    let mut tag = String::new();
    for character in text.chars().take(LONGEST) {
        if character.is_alphanumeric() || u8::try_from(character).is_ok_and(is_plain) {
            tag.extend(character.to_lowercase());
        } else if !tag.ends_with('_') {
            tag.push('_');
        }
    }
    tag.truncate(tag.trim_end_matches('_').len());
    tag.into()
}

/// Letters, digits and dots, from the first letter on, with `_` for anything else inside a word.
fn normalise_operation(name: &str) -> String {
    let name =
        cut(name, LONGEST_NAME).trim_start_matches(|letter: char| !letter.is_ascii_alphabetic());
    let mut normal = String::with_capacity(name.len());
    for character in name.chars() {
        if character == '.' && normal.ends_with('_') {
            normal.pop();
        }
        if character == '.' || character.is_ascii_alphanumeric() {
            normal.push(character);
        } else if !normal.ends_with(['.', '_']) {
            normal.push('_');
        }
    }
    normal.truncate(normal.trim_end_matches('_').len());
    if normal.is_empty() { "unnamed_operation".into() } else { normal }
}

/// The first three commands in `query` without their arguments, which may be private.
fn redis_commands(query: &str) -> String {
    let command = |line: &str| {
        let mut words = line.split(' ').filter(|word| !word.is_empty()).map(str::to_uppercase);
        let first = words.next()?;
        Some(match words.next() {
            Some(second) if is_among("CLIENT CLUSTER COMMAND CONFIG DEBUG SCRIPT", &first) => {
                format!("{first} {second}")
            }
            _ => first,
        })
    };
    let commands: Vec<_> = query.split('\n').filter_map(command).take(3).collect();
    commands.join(" ") + if commands.len() == 3 { " ..." } else { "" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_normalised() {
        assert_eq!(normalise_tag("My  Service_É!".into()), "my_service_é");
        assert_eq!(normalise_operation("9 my-queue_.send "), "my_queue.send");
        assert_eq!(normalise_operation("404"), "unnamed_operation");
    }

    #[test]
    fn redis_arguments_are_left_out() {
        assert_eq!(redis_commands("set user hunter2\n\nconfig get x"), "SET CONFIG GET");
        assert_eq!(redis_commands("a 1\nb 2\nc 3\nd 4"), "A B C ...");
    }
}
