//! The `scrape` step.

use std::time::Duration;

use byoo_input::Span;
use byoo_record::{Finding, Outcome};
use byoo_wire::exposition::{Format, parse};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::stage::{Stage, Trouble};

const POLL: Duration = Duration::from_millis(50);
const MOST_POLLS: u32 = 200;

/// What `/metrics` on one of the pod's ports must come to show.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Scrape {
    /// The port.
    port: u16,
    /// Series names, each with the total of its samples.
    has: IndexMap<String, f64>,
    /// Series names that are absent once those are there.
    #[serde(default)]
    lacks: Vec<String>,
}

impl Scrape {
    pub async fn take(&self, stage: &mut Stage<'_>, span: Span) -> Result<(), Trouble> {
        stage.workload()?.finish().await;
        let mut problem = None;
        for _ in 0..MOST_POLLS {
            let page = stage.pod()?.get(self.port, "/metrics").await;
            problem = self.judge(page.as_deref()).err();
            if problem.is_none() {
                break;
            }
            tokio::time::sleep(POLL).await;
        }
        let finding =
            problem.map(|it| Finding::new(Outcome::Scrape, format!("port {}: {it}", self.port)));
        stage.findings.extend(finding.map(|it| it.at(stage.case.source.excerpt(span))));
        Ok(())
    }

    fn judge(&self, page: Option<&str>) -> Result<(), String> {
        let families =
            parse(page.ok_or("no page")?, Format::Prometheus).map_err(|it| it.to_string())?;
        let total = |name: &str| {
            let samples = families.iter().flat_map(|it| &it.samples).filter(|it| it.name == name);
            samples.map(|it| it.value).reduce(|a, b| a + b)
        };
        for (name, &expected) in &self.has {
            let found = total(name).ok_or_else(|| format!("{name} is missing"))?;
            if found != expected {
                return Err(format!("{name} is {found}, not {expected}"));
            }
        }
        let present = self.lacks.iter().find(|name| total(name).is_some());
        present.map_or(Ok(()), |name| Err(format!("{name} is there")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_wrong_or_unwanted_series_is_named() {
        let step = Scrape { port: 1, has: [("a".into(), 3.0)].into(), lacks: vec!["b".into()] };
        assert_eq!(step.judge(Some("a{x=\"1\"} 1\na 2\n")), Ok(()));
        assert_eq!(step.judge(Some("c 3\n")), Err("a is missing".into()));
        assert_eq!(step.judge(Some("a 1\n")), Err("a is 1, not 3".into()));
        assert_eq!(step.judge(Some("a 3\nb 0\n")), Err("b is there".into()));
    }
}
