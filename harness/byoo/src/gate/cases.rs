//! The built-in cases that a gate runs unless it is given others.

use std::collections::BTreeSet;

use byoo_input::Diagnostics;
use byoo_scenario::{Case, matches};

use super::record::Part;

/// The cases that hold the telemetry to the policy.
pub const POLICY: &str = "compatibility/*";
/// An outage that is long enough to show when a subject gives up, and how much it holds.
const LONG_OUTAGE: &str = "gate/long-outage";

/// The providers that take no metrics, whose exporters' settings the policy's cases do not show.
const OTHER_SETTINGS: [&str; 3] = [
    "delivery/kratos/logs/every-kind",
    "delivery/servicenow/traces/every-kind",
    "delivery/splunk/logs/every-kind",
];

const DELIVERY: [&str; 4] = [
    "delivery/*/*/every-kind",
    "faults/outage/*/unavailable",
    "gate/*",
    "faults/sigterm-under-load/otel-collector",
];

/// A provider for each exporter that takes the standard retry and TLS settings.
const EXPORTERS: [&str; 3] = ["otel-collector", "prometheus", "splunk"];

/// The cases for these parts.
pub fn usual(parts: &BTreeSet<Part>) -> Result<Vec<Case>, Diagnostics> {
    let mut patterns = Vec::new();
    if parts.contains(&Part::Compatibility) {
        patterns.extend([POLICY].iter().chain(&OTHER_SETTINGS).map(ToString::to_string));
    }
    if parts.contains(&Part::Delivery) {
        patterns.extend(DELIVERY.map(String::from));
        patterns.push("faults/outage/datadog/untrusted-certificate".into());
        for provider in EXPORTERS {
            patterns.push(format!("faults/outage/{provider}/untrusted-certificate"));
            patterns
                .extend([401, 429, 500].map(|status| format!("faults/status/{provider}/{status}")));
        }
    }
    let mut cases = crate::built_in::cases("*")?;
    cases.retain(|case| patterns.iter().any(|pattern| matches(pattern, &case.name)));
    Ok(cases)
}

/// The cases that two configs both have, and the names of those that only the `new` one has.
pub fn paired(mut old: Vec<Case>, new: Vec<Case>) -> ([Vec<Case>; 2], Vec<String>) {
    let (mut new, unpaired): (Vec<_>, Vec<_>) =
        new.into_iter().partition(|case| old.iter().any(|other| other.name == case.name));
    old.retain(|case| new.iter().any(|other| other.name == case.name));
    for side in [&mut old, &mut new] {
        side.sort_by(|one, other| one.name.cmp(&other.name));
    }
    ([old, new], unpaired.into_iter().map(|case| case.name).collect())
}

/// Whether a case takes most of a minute.
pub fn is_long(case: &Case) -> bool {
    matches(LONG_OUTAGE, &case.name)
}

/// Whether another of the usual cases has the same config.
pub fn repeats_a_config(case: &Case) -> bool {
    matches("gate", &case.name) || matches("faults", &case.name)
}
