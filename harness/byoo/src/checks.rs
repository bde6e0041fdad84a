//! The assertions of a scenario. Each is a function of a case's recorded history.

mod attribute;
mod bound;
mod counters;
mod delivered;
mod metric;
mod performance;
mod platform;
mod preserved;
mod retries;
mod shutdown;
mod sidecar;

use std::collections::BTreeMap;
use std::sync::Arc;

use byoo_compat::policy::SourceInventory;
use byoo_contract::platform_metrics::Source;
use byoo_ledger::platform::SourceReport;
use byoo_ledger::{Destination, Ledger, LedgerSummary, StoredRecords};
use byoo_mocks::vendors::{Effect, Exchange};
use byoo_record::{Finding, Measurement, Outcome};
use byoo_subject::Exit;
use schemars::JsonSchema;
use serde::Deserialize;

pub use self::bound::Bound;
pub use self::counters::disagreements as counter_disagreements;
use crate::scenario::Case;

/// One entry of a scenario's `expect`.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Check {
    /// Bounds each bad fate of an item. A fate that is not named must not occur.
    Delivered(delivered::Delivered),
    /// Every stored record has, or lacks, an attribute.
    Attribute(attribute::Attribute),
    /// The series of one metric, counted or summed as a query would.
    Metric(metric::Metric),
    /// Each source of platform metrics arrives, or is missing for a stated cause.
    Platform(platform::Platform),
    /// Retries follow the protocol's own table and honour `Retry-After`.
    Retries(NoOptions),
    /// The subject's `otelcol_*` counters agree with the ledger.
    Counters(NoOptions),
    /// Metrics arrive as their sources offer them, but for the documented transformations.
    Preserved(NoOptions),
    /// The subject exits cleanly, and in time, after SIGTERM.
    Shutdown(shutdown::Shutdown),
    /// Measures the case, and holds its figures to floors and ceilings.
    Performance(Box<performance::Performance>),
    /// Holds its figures to multiples of those of `byoo bench --baseline`.
    Relative(performance::Relative),
    /// The subject printed this.
    Printed(sidecar::Saying),
    /// The renderer refuses the launch, so that no pod starts.
    NotRendered(sidecar::Saying),
    /// No request to a vendor is larger than this.
    RequestSize(sidecar::RequestSize),
}

/// Written as `{}`.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NoOptions {}

/// All that was observed in one case.
#[derive(Debug, Default)]
pub struct History {
    /// The fate of every item.
    pub summary: LedgerSummary,
    /// The stored records, if a check needs them.
    pub kept: StoredRecords,
    /// What became of each source of platform metrics.
    pub platform: BTreeMap<Source, SourceReport>,
    /// What each vendor was asked, and what it answered.
    pub exchanges: Vec<(Arc<Destination>, Vec<Exchange>)>,
    /// The subject's own metrics page just before it was stopped, if a check needs it.
    pub self_metrics: Option<String>,
    /// What the case cost, if a check needs that.
    pub measured: Option<Measurement>,
    /// What the workload and the platform offered, if a check needs it.
    pub offer: SourceInventory,
    /// How the subject ended.
    pub exit: Option<Exit>,
    /// What the subject printed, without secrets.
    pub log: String,
    /// Why the renderer wrote no config, if a check expects that.
    pub render_refusal: Option<String>,
}

impl Check {
    /// Whether it reads [`History::kept`].
    pub fn needs_records(&self) -> bool {
        matches!(self, Self::Attribute(_) | Self::Metric(_) | Self::Preserved(_))
    }

    /// Whether it reads [`History::self_metrics`].
    pub fn needs_self_metrics(&self) -> bool {
        matches!(self, Self::Counters(_))
    }

    /// Whether it is about a scraped series, such as `otelcol_*`, that has yet to arrive.
    pub fn is_waiting(&self, ledger: &Ledger) -> bool {
        matches!(self, Self::Metric(check) if check.wants_series() && !ledger.has_kept(|it| check.selects(it)))
    }

    fn judge(&self, history: &History) -> Vec<Finding> {
        match self {
            Self::Delivered(check) => check.judge(&history.summary),
            Self::Attribute(check) => check.judge(&history.kept),
            Self::Metric(check) => check.judge(&history.kept),
            Self::Platform(check) => check.judge(&history.platform),
            Self::Performance(check) => check.judge(history.measured.as_ref()),
            Self::Relative(check) => check.judge(None),
            Self::Retries(_) => retries::judge(&history.exchanges),
            Self::Counters(_) => counters::judge(history),
            Self::Preserved(_) => preserved::judge(history),
            Self::Printed(check) => check.judge_log(&history.log),
            Self::NotRendered(check) => check.judge_refusal(history.render_refusal.as_deref()),
            Self::RequestSize(check) => check.judge(history),
            Self::Shutdown(check) => check.judge(history.exit.as_ref()),
        }
    }
}

/// Applies a case's checks. No scenario can leave delivery unchecked.
pub fn judge(case: &Case, history: &History) -> Vec<Finding> {
    let expect = &case.scenario.expect;
    let mut findings = Vec::new();
    if !expect.iter().any(|check| matches!(check.value, Check::Delivered(_))) {
        findings.extend(history.summary.groups.iter().map(byoo_ledger::Group::finding));
    }
    let names_sources = expect.iter().any(|check| matches!(check.value, Check::Platform(_)));
    if case.scenario.watches_platform() && !names_sources {
        findings.extend(platform::Platform::default().judge(&history.platform));
    }
    findings.extend(ignored_bad_certificates(history));
    for check in expect {
        let place = |finding: Finding| finding.at(case.source.excerpt(check.span));
        if check.needs_records() && history.kept.overflowed {
            findings.push(place(Finding::new(
                Outcome::TooManyRecords,
                "too many records were stored to keep for this check",
            )));
        } else {
            findings.extend(check.judge(history).into_iter().map(place));
        }
    }
    findings
}

/// A request over a connection with a bad certificate gave its credential to anyone.
fn ignored_bad_certificates(history: &History) -> impl Iterator<Item = Finding> {
    history.exchanges.iter().filter_map(|(address, exchanges)| {
        let flaw = exchanges.iter().find_map(|it| match (it.fault, it.status) {
            (Some(Effect::Certificate(flaw)), Some(_)) => Some(flaw),
            _ => None,
        })?;
        let message =
            format!("{} got a request in spite of its {flaw} certificate", address.provider);
        Some(Finding::new(Outcome::IgnoredBadCertificate, message))
    })
}

/// A check that had nothing to look at has shown nothing.
fn matched_nothing(what: &str) -> Vec<Finding> {
    vec![Finding::new(Outcome::MatchedNothing, format!("this check matched nothing: {what}"))]
}
