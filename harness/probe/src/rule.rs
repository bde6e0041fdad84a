//! What a check requires, and the ways in which it can fall short.

use crate::record::{Level, VerdictScope};
use crate::target::Protocol;

/// One requirement on an endpoint.
#[derive(Debug)]
pub struct Rule {
    /// Its stable id: a group, a dot and a name.
    pub id: &'static str,
    /// How much it matters.
    pub level: Level,
    /// What it requires.
    pub text: &'static str,
    pub(super) scope: VerdictScope,
    pub(super) consequence: &'static str,
    pub(super) fix: &'static str,
}

impl Rule {
    /// Whether `name` is this rule's id or its group.
    pub fn is_named(&self, name: &str) -> bool {
        let group = self.id.split('.').next().unwrap_or_default();
        self.id.eq_ignore_ascii_case(name) || group.eq_ignore_ascii_case(name)
    }

    pub(super) fn source(&self, protocol: Protocol) -> String {
        const BYOO: &str = "NVIDIA's BYOO guide, and the Collector configuration that BYOO renders";
        match self.scope {
            VerdictScope::Works => BYOO.into(),
            // None of the protocols' own documents covers more than where the credential goes.
            _ if self.is_named("auth") => format!("{BYOO}; RFC 9110, 401 and 403"),
            VerdictScope::Conforms | VerdictScope::Both => protocol.specification().into(),
        }
    }
}

/// Why a check did not pass.
#[derive(Debug, Clone)]
pub enum NotPassed {
    Fail(String),
    Inconclusive(String),
    Skipped(String),
}

/// A pass, with any remark, or why there was none.
pub type Judgement = Result<String, NotPassed>;

/// A pass if `holds`, and otherwise a failure for the reason that `why` gives.
pub fn require(holds: bool, why: impl FnOnce() -> String) -> Judgement {
    if holds { Ok(String::new()) } else { Err(NotPassed::Fail(why())) }
}
