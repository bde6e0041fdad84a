//! Which cases check which rule of the specification.

use byoo_input::{Diagnostics, Source};
use byoo_scenario::Case;
use indexmap::IndexMap;
use serde::Serialize;

/// One rule, and the cases that check it.
#[derive(Debug, Serialize)]
pub struct Rule<'a> {
    /// The page that states it.
    pub page: String,
    /// What scenarios call it in `covers`.
    pub id: String,
    /// What it requires.
    pub text: String,
    /// The cases' names.
    pub cases: Vec<&'a str>,
}

/// Every rule, in the order of the pages, with those of `cases` that check it.
pub fn coverage(cases: &[Case]) -> Result<Vec<Rule<'_>>, Diagnostics> {
    let pages: IndexMap<String, IndexMap<String, String>> =
        byoo_input::parse(&Source::new("rules.yaml", include_str!("rules.yaml")))?;
    let mut all = Vec::new();
    for (page, rules) in pages {
        for (id, text) in rules {
            let covering = cases.iter().filter(|case| case.scenario.covers.contains(&id));
            all.push(Rule {
                page: page.clone(),
                cases: covering.map(|case| &*case.name).collect(),
                id,
                text,
            });
        }
    }
    Ok(all)
}
