//! Fills in Grafana's variables, so that a query can be parsed.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Map, Value};

/// Stands for a variable whose value only Grafana knows.
pub const UNKNOWN: &str = "__variable__";
/// Limit: values of a dashboard's variable. Past it: the rest are not tried.
pub const MOST_VALUES: usize = 64;

/// Matches a PromQL string literal.
pub const STRING: &str = r#""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`"#;
const VARIABLE: &str = r"\$\{\w+[^}]*\}|\[\[\w+(?::\w+)?\]\]|\$[A-Za-z_]\w*";

static VARIABLES: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(VARIABLE).ok());
/// A comment, a string, a variable, or a range or offset that has a variable in it.
static PARTS: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let span = format!(r"(?:{VARIABLE}|\w)+");
    Regex::new(&format!(
        r"#.*|(?<string>{STRING})|(?<variable>{VARIABLE})|\[\s*{span}\s*(?<step>:\s*(?:{span})?\s*)?(?<range>\])|(?<offset>\boffset\s+-?{span})"
    ))
    .ok()
});

/// The values that a dashboard lists for its variables.
#[derive(Debug, Default)]
pub struct Variables(BTreeMap<String, Vec<String>>);

impl Variables {
    /// Whether a variable of this type or kind has values of its own, and no query.
    pub fn is_literal(kind: &str) -> bool {
        let kind = kind.trim_end_matches("Variable").to_lowercase();
        ["custom", "constant", "interval", "textbox", "text", "datasource", "adhoc"]
            .contains(&&*kind)
    }

    /// The variables of `object`, if it is a dashboard that has any.
    pub fn of_dashboard(object: &Map<String, Value>) -> Option<Self> {
        let list = object
            .get("templating")
            .map(|templating| &templating["list"])
            .or(object.get("variables"))?;
        let literals = list.as_array()?.iter().filter_map(|variable| {
            let kind = variable["type"]
                .as_str()
                .or(variable["kind"].as_str())
                .filter(|kind| Self::is_literal(kind))?;
            let variable = variable.get("spec").unwrap_or(variable);
            // A custom variable lists `value` or `text : value`, with `\,` for a comma in either.
            let list = variable["query"].as_str()?.replace("\\,", "\0");
            let is_list = !kind.to_lowercase().starts_with("constant")
                && !kind.to_lowercase().starts_with("text");
            let options: Vec<_> = if is_list { list.split(',').collect() } else { vec![&list] };
            let values = options.into_iter().filter_map(|option| option.rsplit(" : ").next());
            let values: Vec<_> = values.map(|value| value.trim().replace('\0', ",")).collect();
            // An empty text box says nothing of what is typed into it.
            if list.trim().is_empty() && !kind.to_lowercase().starts_with("constant") {
                return None;
            }
            Some((variable["name"].as_str()?.into(), values))
                .filter(|entry| (1..=MOST_VALUES).contains(&entry.1.len()))
        });
        Some(Self(literals.collect()))
    }

    fn values(&self, variable: &str) -> Option<&Vec<String>> {
        let mut words = variable.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        self.0.get(words.find(|word| !word.is_empty())?)
    }

    /// How many readings of `query` it takes to use every listed value.
    pub fn readings(&self, query: &str) -> usize {
        let used = VARIABLES.iter().flat_map(|pattern| pattern.find_iter(query));
        used.filter_map(|found| Some(self.values(found.as_str())?.len())).max().unwrap_or(1)
    }

    /// One reading of `query`. An unknown variable becomes a number where it stands for an
    /// argument or operand, and otherwise [`UNKNOWN`].
    pub fn fill(&self, query: &str, reading: usize) -> String {
        let (Some(parts), Some(variables)) = (&*PARTS, &*VARIABLES) else { return query.into() };
        let value =
            |variable: &str| self.values(variable).map(|all| all[reading % all.len()].clone());
        let filled = parts.replace_all(query, |found: &Captures| {
            let (whole, has) = (found.get_match(), |name| found.name(name).is_some());
            match whole.as_str() {
                text if !variables.is_match(text) => text.to_owned(),
                text if has("string") => variables
                    .replace_all(text, |captures: &Captures| {
                        value(&captures[0]).unwrap_or(UNKNOWN.into())
                    })
                    .into_owned(),
                text if has("variable") => value(text).unwrap_or_else(|| {
                    let is_in_a_word = query[whole.end()..]
                        .starts_with(|next: char| next.is_alphabetic() || next == '_');
                    let is_number = text.contains("__")
                        || !is_in_a_word && stands_for_a_number(&query[..whole.start()]);
                    if is_number { "1" } else { UNKNOWN }.into()
                }),
                _ if has("step") => "[5m:1m]".into(),
                _ if has("range") => "[5m]".into(),
                _ if has("offset") => "offset 5m".into(),
                _ => String::new(),
            }
        });
        filled.into_owned()
    }
}

/// A pattern for a name that has a variable in it, as in `sent${suffix}`, unless it is all variable.
pub fn pattern(name: &str) -> Option<String> {
    let parts: Vec<_> = name.split(UNKNOWN).map(regex::escape).collect();
    (parts.len() > 1 && parts.iter().any(|part| !part.is_empty())).then(|| parts.join(".*"))
}

/// Whether `name` is `written`, for some value of a variable in that.
pub fn could_be(written: &str, name: &str) -> bool {
    let is_match =
        |pattern| Regex::new(&format!("^{pattern}$")).is_ok_and(|regex| regex.is_match(name));
    written == name || written.contains(UNKNOWN) && pattern(written).is_some_and(is_match)
}

/// Whether what follows `before` is a threshold, or the parameter of `topk` and its like.
fn stands_for_a_number(before: &str) -> bool {
    let before = before.trim_end();
    let function = before.strip_suffix('(').unwrap_or_default().trim_end();
    before.ends_with(['<', '>', '@'])
        || ["==", ">=", "<=", "!=", "bool"].iter().any(|operator| before.ends_with(operator))
        || ["topk", "bottomk", "quantile", "quantile_over_time", "vector"]
            .iter()
            .any(|name| function.ends_with(name))
}
