//! What a check requires, and the ways in which it can fall short.

use std::collections::BTreeMap;
use std::fmt::Display;

use crate::protocol::Protocol;
use crate::record::{Level, VerdictScope, is_named};

/// One requirement on an endpoint.
#[derive(Debug)]
pub struct Rule {
    /// Its stable id: a group, a dot and a name.
    pub id: &'static str,
    /// How much it matters.
    pub level: Level,
    /// What it requires.
    pub text: &'static str,
    /// The verdicts that it bears on.
    pub scope: VerdictScope,
    /// What a tenant suffers where it is broken.
    pub consequence: &'static str,
    /// What to do about that.
    pub fix: &'static str,
}

impl Rule {
    pub(crate) fn is_named(&self, name: &str) -> bool {
        is_named(self.id, name)
    }

    pub(crate) fn source(&self, protocol: Protocol) -> String {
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
    Fail(Failure),
    Inconclusive(String),
    Skipped(String),
}

#[derive(Debug, Clone, Default)]
pub struct Failure {
    pub detail: String,
    pub cause: Cause,
    /// How many items of each kind it concerns, if it is about some kinds only.
    pub kinds: BTreeMap<String, u64>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Cause {
    /// What the rule is about, so its advice applies.
    #[default]
    Rule,
    /// The endpoint declined items in the protocol's own way, which conforms.
    Declined,
    /// No reply came in time.
    Timeout,
}

/// A pass, with any remark, or why there was none.
pub type Judgement = Result<String, NotPassed>;

pub fn fail(detail: impl Display) -> NotPassed {
    NotPassed::Fail(Failure { detail: detail.to_string(), ..Failure::default() })
}

pub fn unclear(why: impl Display) -> NotPassed {
    NotPassed::Inconclusive(why.to_string())
}

/// A pass if `holds`, and otherwise a failure for the reason that `why` gives.
pub fn require(holds: bool, why: impl FnOnce() -> String) -> Judgement {
    if holds { Ok(String::new()) } else { Err(fail(why())) }
}
