//! Finds the queries in a file. Their keys are the same in every version and wrapper of a
//! dashboard or rule file, while the nesting is not, so the whole document is searched.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use byoo_input::{Diagnostic, Source};
use regex::{Regex, RegexSet};
use serde_json::{Map, Value};

use super::query::{Found, Language, Queries, Query};
use super::variables::Variables;

/// The keys that hold a query.
const QUERY_KEYS: [&str; 7] =
    ["expr", "query", "__legacyStringValue", "q", "metricName", "rawSql", "target"];

/// A label in a Grafana legend or in an alert's template.
static SHOWN: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"\{\{\s*([\w.]+)\s*\}\}|(?:\$labels|\.Labels)\.(\w+)").ok());
/// A Datadog metric query, and a KQL one.
static LOOKS: LazyLock<Option<RegexSet>> = LazyLock::new(|| {
    let kql = r"\|\s*(where|summarize|extend|project|take|join|count|distinct)\b|\b(customMetrics|App(Metrics|Traces|Requests|Dependencies|Exceptions))\b";
    RegexSet::new([r"\b\w+:[\w.]+\s*\{", kql]).ok()
});

/// What is known of a value from the objects around it.
#[derive(Clone, Default)]
struct Context {
    /// The dashboard or group, then the row, then the panel or rule.
    place: Vec<String>,
    /// The language of the nearest data source, if it says.
    language: Option<Language>,
    is_variable: bool,
    variables: Arc<Variables>,
    /// Whether this is already a file within a file.
    is_embedded: bool,
}

impl Queries {
    /// Adds the queries of one file.
    pub(super) fn add(&mut self, source: &Source) -> Result<(), Diagnostic> {
        let mut finder = Finder { file: source.name(), queries: self };
        if extension(Path::new(source.name())) == "kql" {
            finder.kql(source.text());
            return Ok(());
        }
        finder
            .file(source.text(), &Context::default())
            .map_err(|why| Diagnostic::new(format!("cannot read {}: {why}", source.name())))
    }
}

struct Finder<'a> {
    file: &'a str,
    queries: &'a mut Queries,
}

impl Finder<'_> {
    /// As in Kusto's editors, a blank line ends a query, unless a `let` or a pipe carries it on.
    fn kql(&mut self, text: &str) {
        let (mut blocks, mut has_ended) = (Vec::<(usize, String)>::new(), true);
        for (number, line) in (1..).zip(text.lines().map(str::trim_end)) {
            match blocks.last_mut() {
                _ if line.is_empty() || line.trim_start().starts_with("//") => {
                    has_ended |= line.is_empty();
                    continue;
                }
                Some((_, block))
                    if !has_ended || block.ends_with(';') || line.trim_start().starts_with('|') =>
                {
                    block.extend(["\n", line]);
                }
                _ => blocks.push((number, line.into())),
            }
            has_ended = false;
        }
        for (number, block) in blocks {
            let context = Context { place: vec![format!("line {number}")], ..Context::default() };
            self.push(&block, Language::Kql, &Map::new(), &context);
        }
    }

    fn file(&mut self, text: &str, context: &Context) -> Result<(), String> {
        let documents: Vec<Value> = if text.trim_start().starts_with(['{', '[']) {
            vec![
                serde_json::from_str(text)
                    .map_err(|error| format!("it is not valid JSON: {error}"))?,
            ]
        } else {
            let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
            serde_saphyr::from_multiple_with_options(text, options)
                .map_err(|error| format!("it is not valid YAML: {error}"))?
        };
        documents.iter().try_for_each(|document| self.visit("", document, context))
    }

    fn visit(&mut self, key: &str, value: &Value, context: &Context) -> Result<(), String> {
        match value {
            Value::Array(all) => {
                all.iter().try_for_each(|element| self.visit(key, element, context))
            }
            Value::Object(object) => self.object(key, object, context.clone()),
            // A ConfigMap, or the Grafana operator's `spec.json`, holds a whole file as text.
            Value::String(text) if !context.is_embedded && holds_a_file(key, text) => {
                let context = Context { is_embedded: true, ..context.clone() };
                self.file(text, &context).map_err(|why| format!("in `{key}`, {why}"))
            }
            _ => Ok(()),
        }
    }

    fn object(
        &mut self,
        key: &str,
        object: &Map<String, Value>,
        mut context: Context,
    ) -> Result<(), String> {
        let text = |key: &str| {
            object.get(key).and_then(Value::as_str).filter(|text| !text.trim().is_empty())
        };
        if let Some(variables) = Variables::of_dashboard(object) {
            context.variables = Arc::new(variables);
        }
        if matches!(key, "templating" | "variables") {
            context.is_variable = true;
        }
        // The `query` of any other kind of variable is a list of its values.
        if context.is_variable && text("type").or(text("kind")).is_some_and(Variables::is_literal) {
            return Ok(());
        }
        context.place.extend(name_of(key, object, context.is_variable));
        context.language = language_of(key, object).or(context.language);

        if object.contains_key("model") {
            self.queries.library.extend(text("uid").map(Into::into));
        }
        if let Some(panel) =
            object.get("libraryPanel").filter(|_| !object.contains_key("targets") && key != "model")
        {
            let [uid, name] = ["uid", "name"].map(|key| panel[key].as_str().unwrap_or_default());
            self.queries
                .library_uses
                .push((uid.into(), self.query(name, Language::Other, &context)));
        }
        // Grafana keeps a stale `query` beside `expr` once a panel has changed its data source.
        if let Some((key, query)) = QUERY_KEYS.iter().find_map(|&key| Some((key, text(key)?))) {
            let looks = LOOKS.as_ref().map(|patterns| patterns.matches(query));
            let looks = |index| looks.as_ref().is_some_and(|found| found.matched(index));
            let language = match (key, context.language) {
                ("target" | "rawSql", _) if !object.contains_key("refId") => None,
                ("target" | "rawSql", _) => Some(Language::Other),
                (_, Some(language)) => Some(language),
                ("expr", _) => Some(Language::PromQl),
                _ if looks(1) => Some(Language::Kql),
                _ if context.is_variable => Some(Language::PromQl),
                _ if looks(0) => Some(Language::Datadog),
                _ => Some(Language::Other),
            };
            if let Some(language) = language {
                self.push(query, language, object, &context);
            }
        }
        object.iter().try_for_each(|(key, value)| self.visit(key, value, &context))
    }

    fn query(&self, text: &str, language: Language, context: &Context) -> Query {
        let (file, place) = (self.file.into(), context.place.join(" > "));
        Query { file, place, language, text: text.trim().into() }
    }

    fn push(
        &mut self,
        text: &str,
        language: Language,
        object: &Map<String, Value>,
        context: &Context,
    ) {
        let templates =
            ["legendFormat", "annotations", "labels"].iter().filter_map(|&key| object.get(key));
        let templates: String = templates.map(Value::to_string).collect();
        let shown: BTreeSet<_> =
            (SHOWN.iter().flat_map(|pattern| pattern.captures_iter(&templates)))
                .filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str().to_owned()))
                .collect();
        self.queries.found.push(Found {
            query: self.query(text, language, context),
            records: object.get("record").and_then(Value::as_str).map(Into::into),
            shown,
            variables: context.variables.clone(),
        });
    }
}

pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn holds_a_file(key: &str, text: &str) -> bool {
    // In an Azure workbook, `json` holds Markdown.
    let is_object = || {
        text.trim_start().strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with('"'))
    };
    key == "json" && is_object()
        || matches!(&*extension(Path::new(key)), "json" | "yaml" | "yml" | "rules")
}

/// How a person would point at `object`, which stands under `key`.
fn name_of(key: &str, object: &Map<String, Value>, is_variable: bool) -> Option<String> {
    let text = |key: &str| object.get(key).and_then(Value::as_str).filter(|text| !text.is_empty());
    let titled = |what: &str| Some(format!("{what} \"{}\"", text("title").or(text("name"))?));
    match key {
        _ if text("alert").is_some() => Some(format!("alert {}", text("alert")?)),
        _ if text("record").is_some() => Some(format!("rule {}", text("record")?)),
        _ if is_variable => Some(format!("variable ${}", text("name")?)),
        _ if key == "rows" || text("type") == Some("row") => titled("row"),
        "panels" => titled("panel").or_else(|| Some(format!("panel {}", object.get("id")?))),
        "model" => titled("library panel"),
        "definition" => titled("widget"),
        "groups" => titled("group"),
        "rules" => titled("alert"),
        "list" => titled("annotation"),
        _ if object.contains_key("title") || (text("query").is_some() && key != "queries") => {
            Some(titled("")?.trim_start().into())
        }
        _ => None,
    }
}

fn language_of(key: &str, object: &Map<String, Value>) -> Option<Language> {
    let text = |key| object.get(key).and_then(Value::as_str);
    let source = match (key, text("kind")) {
        // Grafana's second schema has the type in `group`, and its previews had it in `kind`.
        ("query", Some("DataQuery")) => text("group"),
        ("query", kind @ Some(_)) if object.contains_key("spec") => kind,
        _ => object.get("datasource").and_then(|source| source["type"].as_str()),
    };
    let is_workbook_query = text("version").is_some_and(|version| version.starts_with("KqlItem"));
    let is_monitor =
        object.get("type").and_then(Value::as_str).is_some_and(|kind| kind.ends_with(" alert"));
    match source {
        _ if key == "widgets" || is_monitor => Some(Language::Datadog),
        _ if is_workbook_query || matches!(key, "azureMonitor" | "azureLogAnalytics") => {
            Some(Language::Kql)
        }
        // Grafana's own mixed and dashboard sources, or a variable: the query has to tell.
        None | Some("datasource" | "grafana") => None,
        Some(source) if source.starts_with('$') => None,
        Some(source) if source.contains("prometheus") || source.contains("victoriametrics") => {
            Some(Language::PromQl)
        }
        Some(source) if source.contains("datadog") => Some(Language::Datadog),
        Some(source) if source.contains("azure") => Some(Language::Kql),
        Some(_) => Some(Language::Other),
    }
}
