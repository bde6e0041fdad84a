//! One case of a scenario, and the patterns that choose cases by name.

use std::collections::BTreeMap;
use std::sync::Arc;

use byoo_contract::{Provider, Signal};
use byoo_input::{Located, Source};
use bytesize::ByteSize;

use crate::own_config::OwnConfig;
use crate::scenario::Scenario;

/// Limit: a config, recording or saved page. Past it: exit code 2.
pub(crate) const REFERENCE_LIMIT: ByteSize = ByteSize::mib(64);

/// One runnable combination of a scenario's matrix.
#[derive(Debug, Clone)]
pub struct Case {
    /// Its folder, then what tells it from its neighbours: `delivery/splunk/logs/http/task`.
    pub name: String,
    /// What to run.
    pub scenario: Scenario,
    /// The scenario's file.
    pub source: Source,
    /// Whether that file is part of `byoo`.
    pub is_built_in: bool,
    /// The files that the scenario refers to, by the names that it gives them.
    pub files: Arc<BTreeMap<String, Source>>,
    /// Its own Collector config, if it has one.
    pub own: Option<OwnConfig>,
}

impl Case {
    /// The file that the scenario refers to by `name`.
    pub fn file(&self, name: Option<&Located<String>>) -> Option<&Source> {
        self.files.get(&name?.value)
    }

    /// Whether it is one of the cases that test a config with no scenario.
    pub fn tests_a_config(&self) -> bool {
        self.own.as_ref().is_some_and(|own| own.standard.is_some())
    }

    /// Each attached signal with its provider.
    pub fn cells(&self) -> impl Iterator<Item = (Provider, Signal)> {
        let telemetry = self.scenario.telemetry.iter();
        telemetry.flat_map(|entry| {
            entry.signals().into_iter().map(|signal| (entry.provider.value, signal))
        })
    }
}

/// Whether `name` starts with the parts of `pattern`. A part that is `*` stands for any one.
pub fn matches(pattern: &str, name: &str) -> bool {
    let spell = |part: &str| part.to_lowercase().replace('_', "-");
    let mut parts = name.split('/');
    let mut wanted = pattern.trim_end_matches('/').split('/');
    wanted.all(|wanted| {
        parts.next().is_some_and(|part| wanted == "*" || spell(wanted) == spell(part))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_matches_whole_parts() {
        assert!(matches("delivery/KRATOS_THANOS/", "delivery/kratos-thanos/metrics"));
        assert!(matches("delivery/*/logs", "delivery/splunk/logs/http"));
        assert!(!matches("delivery/kratos", "delivery/kratos-thanos/metrics"));
        assert!(!matches("delivery/splunk/logs", "delivery/splunk"));
    }
}
