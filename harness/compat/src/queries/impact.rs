//! Traces changes to the queries that they affect.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::promql::{self, Rules, Selector};
use super::query::{Language, Queries, Query, Unparsed};
use super::suggestion::rewrite;
use super::target::{Hit, targets};
use super::{by_name, spelling};
use crate::change::Change;
use crate::snapshot::Snapshot;

const OTHER: &str = "it is not PromQL, KQL or a Datadog query";

/// What a change does to one query.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Impact {
    /// The query.
    #[serde(flatten)]
    pub query: Query,
    /// What becomes of its result.
    pub effect: String,
    /// The recording rules through which it reads the metric, outermost first.
    pub through: Vec<String>,
    /// The query for the candidate, with every change allowed for, if there is one.
    pub suggestion: Option<String>,
}

/// Queries that are ready to be checked against changes.
pub struct Tracer<'a> {
    /// Each query with its selectors, if it was parsed.
    queries: Vec<(&'a Query, Option<Vec<Selector>>)>,
    /// The queries that could not be checked in full.
    pub unparsed: Vec<Unparsed>,
}

impl<'a> Tracer<'a> {
    /// Parses the queries.
    pub fn new(all: &'a Queries) -> Self {
        let parsed: Vec<_> = (all.found.iter())
            .map(|found| (found.query.language == Language::PromQl).then(|| promql::parse(found)))
            .collect();
        let mut rules = Rules::new();
        for (found, parsed) in all.found.iter().zip(&parsed) {
            if let (Some(name), Some(Ok(parsed))) = (&found.records, parsed) {
                rules.entry(name).or_default().push(parsed);
            }
        }
        let (mut queries, mut unparsed) = (Vec::new(), Vec::new());
        for (found, parsed) in all.found.iter().zip(&parsed) {
            let (reads, why) = match parsed {
                Some(Ok(parsed)) => {
                    let (reads, incomplete) = parsed.reads(&rules);
                    (Some(reads), incomplete)
                }
                Some(Err(why)) => (None, Some(format!("matched only by name: {why}"))),
                None => (None, (found.query.language == Language::Other).then(|| OTHER.into())),
            };
            unparsed.extend(why.map(|why| Unparsed { query: found.query.clone(), why }));
            queries.push((&found.query, reads));
        }
        for (uid, query) in all.library_uses.iter().filter(|entry| !all.library.contains(&entry.0))
        {
            let why = format!("no file has the library panel {uid}");
            unparsed.push(Unparsed { query: query.clone(), why });
        }
        Self { queries, unparsed }
    }

    /// The queries about metrics that read none of those in `seen`. No change to their metrics
    /// could have been found.
    pub fn unseen(&self, seen: &[&Snapshot]) -> Vec<Query> {
        let mut names = BTreeMap::<_, BTreeSet<_>>::new();
        for (view, stored) in seen.iter().flat_map(|snapshot| &snapshot.0) {
            let language = spelling::language_of(view.provider);
            let spelled =
                stored.0.iter().flat_map(|(name, metric)| spelling::names(language, name, metric));
            names.entry(language).or_default().extend(spelled);
        }
        let is_unseen = |(query, selectors): &&(&Query, Option<Vec<Selector>>)| {
            let mut names = names.get(&query.language).into_iter().flatten();
            match (selectors, query.language) {
                (Some(all), _) => {
                    !all.is_empty()
                        && !names.any(|name| all.iter().any(|selector| selector.selects(name)))
                }
                (None, Language::PromQl | Language::Other) => false,
                (None, language @ (Language::Datadog | Language::Kql)) => {
                    by_name::is_about_metrics(&query.text, language)
                        && !names.any(|name| {
                            by_name::occurrences(&query.text, name, ".").next().is_some()
                        })
                }
            }
        };
        self.queries.iter().filter(is_unseen).map(|(query, _)| (*query).clone()).collect()
    }

    /// The impacts of each of `changes`, which were found in `baseline`.
    pub fn trace(&self, changes: &[Change], baseline: &Snapshot) -> Vec<Vec<Impact>> {
        let targets: Vec<_> = changes.iter().map(|change| targets(change, baseline)).collect();
        let mut impacts = vec![Vec::new(); changes.len()];
        for (query, reads) in &self.queries {
            let mut hits = Vec::new();
            for (index, targets) in targets.iter().enumerate() {
                for target in targets.iter().filter(|target| target.language == query.language) {
                    let by_name =
                        reads.is_none().then(|| target.hit_by_name(&query.text)).flatten();
                    let reads = reads.as_deref().unwrap_or_default();
                    let parsed = reads.iter().filter_map(|read| target.hit(read, reads, targets));
                    hits.extend(parsed.chain(by_name).map(|hit| (index, hit)));
                }
            }
            // A rule's own entry has the suggestion for what is read through it.
            let edits: Option<Vec<_>> = hits.iter().map(|hit| hit.1.edits.as_ref()).collect();
            let suggestion = edits.and_then(|all| {
                rewrite(&query.text, all.into_iter().flatten().collect::<BTreeSet<_>>())
            });
            hits.dedup_by_key(|hit| hit.0);
            for (index, Hit { effect, through, .. }) in hits {
                let (query, suggestion) = ((*query).clone(), suggestion.clone());
                impacts[index].push(Impact { query, effect, through, suggestion });
            }
        }
        impacts
    }
}
