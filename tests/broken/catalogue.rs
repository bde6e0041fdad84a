//! The broken subjects, each with the built-in case that must catch it.

mod conduct;
mod content;
mod options;

use crate::subject::Flaw;

/// One subject.
pub struct Broken {
    pub name: &'static str,
    pub case: &'static str,
    /// The finding's outcome, then perhaps `: ` and a part of its field, ids, kind, last hop or
    /// message. Empty if the case must pass.
    pub caught_as: &'static str,
    pub flaw: Flaw,
}

const fn broken(
    name: &'static str,
    case: &'static str,
    caught_as: &'static str,
    flaw: Flaw,
) -> Broken {
    Broken { name, case, caught_as, flaw }
}

pub const CATALOGUE: &[&[Broken]] = &[
    content::COUNTS,
    content::LOGS,
    content::SPANS,
    content::POINTS,
    content::ENRICHMENT,
    conduct::ISOLATION,
    conduct::CREDENTIALS,
    conduct::RETRIES,
    conduct::COUNTERS,
    conduct::LIFE,
    options::OPTIONS,
    options::PLATFORM,
];

/// The subject with no flaw and no relay.
pub const CONTROL: &str = "sound-config";

/// Each relay with nothing to change, to show that it is the flaws that are caught.
pub const SOUND: &[Broken] = &[
    broken(CONTROL, "delivery/splunk/logs/every-kind", "", Flaw::Config(|_| {})),
    broken("sound-front", "delivery/datadog/metrics/every-kind", "", Flaw::Items(|_| {})),
    broken("sound-back", "delivery/azure-monitor/logs/every-kind", "", Flaw::Body(|text| text)),
    broken("sound-replies", "faults/status/splunk/503", "", Flaw::Reply(|_, _| {})),
    broken("sound-counters", "faults/status/splunk/401", "", Flaw::Counters(str::to_owned)),
];
