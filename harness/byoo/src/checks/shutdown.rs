//! The `shutdown` check.

use byoo_contract::Period;
use byoo_record::{Finding, Outcome};
use byoo_subject::{Exit, GRACE_PERIOD};
use schemars::JsonSchema;
use serde::Deserialize;

use super::matched_nothing;

/// How the subject must end after SIGTERM.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Shutdown {
    /// The longest that it may take. The default is the pod's grace period, 30 s.
    within: Option<Period>,
}

impl Shutdown {
    pub fn judge(&self, exit: Option<&Exit>) -> Vec<Finding> {
        let Some((exit, took)) = exit.and_then(|it| Some((it, it.after_sigterm?))) else {
            return matched_nothing("the subject was not sent SIGTERM");
        };
        let within = self.within.map_or(GRACE_PERIOD, |period| period.0);
        if took > within {
            vec![Finding::new(
                Outcome::SlowShutdown,
                format!("the subject took {took:.1?} to exit, not {within:?} or less"),
            )]
        } else if exit.is_clean() {
            Vec::new()
        } else {
            vec![Finding::new(
                Outcome::UncleanShutdown,
                format!("the subject ended with {}", exit.status),
            )]
        }
    }
}
