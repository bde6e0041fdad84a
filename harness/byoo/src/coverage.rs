//! Which cases check which rule of the specification.

use byoo_input::{Diagnostics, Source};
use indexmap::IndexMap;
use serde::Serialize;

use byoo_scenario::Case;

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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::selection::select;

    #[test]
    fn the_default_suite_checks_every_rule_and_names_no_other() {
        let cases = select(&[]).unwrap();
        let rules = coverage(&cases).unwrap();
        let unchecked: Vec<_> =
            rules.iter().filter(|rule| rule.cases.is_empty()).map(|rule| &rule.id).collect();
        let named = cases.iter().flat_map(|case| &case.scenario.covers);
        let unlisted: Vec<_> =
            named.filter(|id| !rules.iter().any(|rule| rule.id == **id)).collect();
        assert_eq!((unchecked, unlisted), (vec![], vec![]));
    }
}
