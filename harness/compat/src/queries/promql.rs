//! What a PromQL query reads: its selectors, followed through recording rules, each with the
//! labels that the rest of the query needs from it.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use promql_parser::label::{METRIC_NAME, MatchOp, Matcher};
use promql_parser::parser::{self, Expr, LabelModifier, VectorSelector};
use regex::Regex;

use super::query::Found;
use super::variables::{UNKNOWN, could_be, pattern};

/// The parser recurses, and its time grows faster than a query does.
/// Limit: a PromQL query. Past it: it is matched by name, and listed as not checked in full.
const LONGEST_QUERY: usize = 8 * 1024;
/// Limit: the depth of the recording rules behind a query. Past it: deeper ones are not followed.
const DEEPEST_RULES: usize = 32;

/// One selector, as its query uses it.
#[derive(Debug, Clone, Default)]
pub struct Selector {
    /// Its matchers for the name.
    pub names: Vec<Matcher>,
    /// Its other matchers, and those that select from a rule that it feeds.
    pub matchers: Vec<Matcher>,
    /// The labels that are grouped by, joined on or shown.
    pub needed: BTreeSet<String>,
    /// The labels that `without` and `ignoring` leave out.
    pub ignored: BTreeSet<String>,
    /// The recording rules between the query and the selector, outermost first.
    pub through: Vec<String>,
}

impl Selector {
    /// Whether it selects series of this name.
    pub fn selects(&self, name: &str) -> bool {
        self.names.iter().all(|matcher| matcher.is_match(name))
    }

    /// Its matchers for `label`.
    pub fn matchers_for<'a>(&'a self, label: &'a str) -> impl Iterator<Item = &'a Matcher> {
        self.matchers.iter().filter(move |matcher| could_be(&matcher.name, label))
    }

    /// Whether it may select series with this value.
    pub fn admits(&self, label: &str, value: &str) -> bool {
        self.matchers_for(label)
            .all(|matcher| matcher.value.contains(UNKNOWN) || matcher.is_match(value))
    }

    /// Whether it reads `label`.
    pub fn uses(&self, label: &str) -> bool {
        self.needed.iter().any(|needed| could_be(needed, label))
            || self.matchers_for(label).next().is_some()
    }

    /// Forgets what is asked of the labels that an aggregation removes.
    fn keep(&mut self, survives: impl Fn(&String) -> bool) {
        self.needed.retain(&survives);
        self.ignored.retain(&survives);
        self.matchers.retain(|matcher| survives(&matcher.name));
    }

    fn note(&mut self, modifier: Option<&LabelModifier>) {
        match modifier {
            Some(LabelModifier::Include(it)) => self.needed.extend(it.labels.clone()),
            Some(LabelModifier::Exclude(it)) => self.ignored.extend(it.labels.clone()),
            None => {}
        }
    }
}

/// A parsed query.
pub struct Parsed {
    /// One for each reading of its variables.
    readings: Vec<Expr>,
    shown: BTreeSet<String>,
}

/// The recording rules of each name.
pub type Rules<'a> = BTreeMap<&'a str, Vec<&'a Parsed>>;

/// Parses a query, or the query of a Grafana variable.
pub fn parse(found: &Found) -> Result<Parsed, String> {
    let mut shown = found.shown.clone();
    let reading = |index| {
        let filled = found.variables.fill(&found.query.text, index);
        if filled.len() > LONGEST_QUERY {
            return Err(format!("it is longer than the limit of {LONGEST_QUERY} bytes"));
        }
        let call = filled.strip_suffix(')').and_then(|text| text.split_once('('));
        let everything = r#"{__name__=~".+"}"#;
        parser::parse(
            &match call.map(|(function, arguments)| (function.trim(), arguments.trim())) {
                Some(("label_values", arguments)) => {
                    let (selector, label) =
                        arguments.rsplit_once(',').unwrap_or((everything, arguments));
                    shown.insert(label.trim().into());
                    if selector == everything {
                        format!("{{{}!=\"\"}}", label.trim())
                    } else {
                        selector.into()
                    }
                }
                Some(("query_result", query)) => query.into(),
                // These list whatever there is, so nothing can break them.
                Some(("label_names" | "metrics", _)) => "1".into(),
                _ => filled,
            },
        )
    };
    let readings = (0..found.variables.readings(&found.query.text)).map(reading);
    Ok(Parsed { readings: readings.collect::<Result<_, _>>()?, shown })
}

impl Parsed {
    /// All that the query reads, and why that may not be all.
    pub fn reads<'a>(&'a self, rules: &Rules<'a>) -> (Vec<Selector>, Option<String>) {
        let whole = Selector { needed: self.shown.clone(), ..Selector::default() };
        let mut pending: Vec<_> =
            self.readings.iter().map(|reading| (reading, whole.clone())).collect();
        let (mut reads, mut incomplete, mut followed) = (Vec::new(), None, HashSet::new());
        while let Some((expr, mut read)) = pending.pop() {
            let selector = match expr {
                Expr::VectorSelector(it) => it,
                Expr::MatrixSelector(it) => &it.vs,
                _ => {
                    let operands = operands(expr, &mut read);
                    pending
                        .extend(operands.into_iter().rev().map(|operand| (operand, read.clone())));
                    continue;
                }
            };
            for read in alternatives(selector, &read) {
                let labels =
                    read.needed.iter().chain(read.matchers.iter().map(|matcher| &matcher.name));
                if read.names.iter().any(|matcher| matcher.value.contains(UNKNOWN)) {
                    incomplete = Some("a variable stands for a metric, and the dashboard does not list its values".into());
                    continue;
                } else if labels
                    .into_iter()
                    .any(|label| label.contains(UNKNOWN) && pattern(label).is_none())
                {
                    incomplete = Some(
                        "a variable stands for a label, and the dashboard does not list its values"
                            .into(),
                    );
                }
                let named: Vec<_> = match &read.names[..] {
                    [] => Vec::new(),
                    [Matcher { op: MatchOp::Equal, value, .. }] => {
                        Vec::from_iter(rules.get_key_value(&**value))
                    }
                    _ => rules.iter().filter(|rule| read.selects(rule.0)).collect(),
                };
                for (&name, definitions) in named {
                    let asked = (
                        name,
                        read.needed.clone(),
                        read.matchers.iter().map(Matcher::to_string).collect::<BTreeSet<_>>(),
                    );
                    if read.through.len() >= DEEPEST_RULES {
                        incomplete = Some(format!(
                            "its recording rules nest deeper than the limit of {DEEPEST_RULES}"
                        ));
                    } else if followed.insert(asked) {
                        let mut inner = Selector { names: Vec::new(), ..read.clone() };
                        inner.through.push(name.into());
                        pending.extend(
                            definitions
                                .iter()
                                .flat_map(|definition| &definition.readings)
                                .map(|reading| (reading, inner.clone())),
                        );
                    }
                }
                reads.push(read);
            }
        }
        (reads, incomplete)
    }
}

/// The parts of `expr`. Notes in `read` what it needs of their labels.
fn operands<'a>(expr: &'a Expr, read: &mut Selector) -> Vec<&'a Expr> {
    match expr {
        Expr::Aggregate(it) => {
            let picks_series =
                ["topk", "bottomk", "limitk", "limit_ratio"].contains(&&*it.op.to_string());
            match &it.modifier {
                _ if picks_series => {}
                Some(LabelModifier::Exclude(left_out)) => {
                    read.keep(|label| !left_out.labels.contains(label));
                }
                kept => read.keep(|label| {
                    kept.iter().any(|modifier| modifier.labels().labels.contains(label))
                }),
            }
            read.note(it.modifier.as_ref());
            [&it.expr].into_iter().chain(&it.param).map(|operand| &**operand).collect()
        }
        Expr::Binary(it) => {
            if let Some(modifier) = &it.modifier {
                read.note(modifier.matching.as_ref());
                read.needed.extend(
                    modifier.card.labels().into_iter().flat_map(|list| list.labels.clone()),
                );
            }
            vec![&it.lhs, &it.rhs]
        }
        Expr::Call(it) => {
            let arguments: Vec<_> = it.args.args.iter().map(|argument| &**argument).collect();
            let sources = match it.func.name {
                "label_replace" => arguments.get(3..4),
                "label_join" => arguments.get(3..),
                _ => arguments.get(1..).filter(|_| it.func.name.starts_with("sort_by_label")),
            };
            for source in sources.unwrap_or_default() {
                if let Expr::StringLiteral(label) = source {
                    read.needed.insert(label.val.clone());
                }
            }
            arguments
        }
        Expr::Unary(it) => vec![&it.expr],
        Expr::Paren(it) => vec![&it.expr],
        Expr::Subquery(it) => vec![&it.expr],
        _ => Vec::new(),
    }
}

/// A matcher for every name that a variable in a part of this one could give.
fn widened(matcher: Matcher) -> Matcher {
    let Some(for_equal) = pattern(&matcher.value) else { return matcher };
    let pattern = match matcher.op {
        MatchOp::Equal => for_equal,
        MatchOp::Re(_) => matcher.value.replace(UNKNOWN, ".*"),
        MatchOp::NotEqual | MatchOp::NotRe(_) => return matcher,
    };
    let regex = Regex::new(&format!("^(?:{pattern})$"));
    regex.map_or(matcher, |regex| Matcher::new(MatchOp::Re(regex), METRIC_NAME, &pattern))
}

/// One for each side of a selector's `or`.
fn alternatives(selector: &VectorSelector, outer: &Selector) -> Vec<Selector> {
    let (always, either) = (&selector.matchers.matchers, &selector.matchers.or_matchers);
    let nothing = [Vec::new()];
    let read = |more: &Vec<Matcher>| {
        let name = selector.name.iter().map(|name| Matcher::new(MatchOp::Equal, METRIC_NAME, name));
        let all = name.chain(always.iter().chain(more).chain(&outer.matchers).cloned());
        let (names, matchers): (Vec<_>, _) = all.partition(|matcher| matcher.name == METRIC_NAME);
        let names = names.into_iter().map(widened).collect();
        Selector { names, matchers, ..outer.clone() }
    };
    if either.is_empty() { &nothing[..] } else { either }.iter().map(read).collect()
}
