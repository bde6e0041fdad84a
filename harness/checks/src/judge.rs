//! Turns a history into a record.

use std::collections::BTreeSet;
use std::time::Duration;

use byoo_input::Span;
use byoo_ledger::{Group, clip};
use byoo_record::{CaseRecord, Counts, Finding, Outcome};
use byoo_scenario::check::{Delivered, Platform};
use byoo_scenario::{Check, Plan};
use byoo_subject::{PodError, RenderError};

use crate::history::{History, Interruption, Shortage};
use crate::tallies::Tallies;
use crate::{
    causes, config, counters, delivered, log, not_checked, performance, platform, pod, preserved,
    requests, steps,
};

/// After a stall this long even a clean result proves little, since every deadline has moved.
const LONG_STALL: Duration = Duration::from_secs(20);

/// The whole record of a case.
pub fn judge(plan: &Plan, history: &History) -> CaseRecord {
    let case = &plan.case;
    let at_deadline = history.ledger_at_deadline.iter();
    let late: Vec<_> =
        at_deadline.flat_map(|then| delivered::late(then, &history.ledger)).collect();
    let mut findings = findings(plan, history, &late);
    if let Some(shortage) = history.shortage {
        findings = discounted(findings, shortage);
    }
    let printed = if findings.is_empty() { "" } else { history.log() };
    let log = log::complaints(&history.secrets.redact(printed));
    causes::explain(plan, history, &log, &mut findings);
    findings.dedup();
    for text in findings.iter_mut().flat_map(Finding::free_text) {
        *text = history.secrets.redact(text);
    }
    let providers: BTreeSet<_> = case.cells().map(|(provider, _)| provider).collect();
    let gone = plan.options.known.apply(&case.name, &mut findings);
    CaseRecord {
        name: case.name.clone(),
        title: case.scenario.name.clone(),
        not_checked: not_checked::list(plan, history, &findings),
        findings: findings.into(),
        gone,
        provider: providers.first().copied().filter(|_| providers.len() == 1),
        cells: case.cells().collect(),
        ledger: delivered::counts(&history.ledger, &late),
        not_carried: history.ledger.not_carried.clone(),
        overlay: history.pod.iter().flat_map(|pod| pod.overlay.applied.clone()).collect(),
        log_tail: log::quoted(&log),
        replay: plan.replay(),
        kept: None,
        seconds: history.duration.as_millis() as f64 / 1000.0,
        timeline: history.timeline.clone(),
        events: history.events.clone(),
        faults: history.faults.clone(),
        readings: history.readings.clone(),
        measured: history.measured,
        compared: None,
        outage: history.outage.clone(),
    }
}

fn findings(plan: &Plan, history: &History, late: &[Group]) -> Vec<Finding> {
    let placed = |findings: Vec<Finding>, span: Span| {
        // A case with no scenario, or a step that a command added, has no file to point into.
        let is_written = !plan.case.tests_a_config() && span != Span::default();
        let at = is_written.then(|| plan.case.source.excerpt(span));
        findings.into_iter().map(move |finding| Finding { at: at.clone(), ..finding })
    };
    let mut findings = config::judge(plan, history);
    if findings.iter().any(|finding| finding.outcome == Outcome::NothingToFollow) {
        return findings;
    }
    findings.extend(pod::judge_config(plan, history));
    for (span, observation) in &history.steps {
        findings.extend(placed(steps::judge(observation, &history.secrets), *span));
    }
    findings.extend(pod::judge_conduct(history));
    let refusal = match &history.interruption {
        None => None,
        Some(Interruption::Pod(PodError::Render(RenderError::Refused(why))))
            if plan.needs.render_refusal =>
        {
            Some(why.as_str())
        }
        Some(interruption) => {
            return [findings, vec![ended_early(interruption, plan, history)]].concat();
        }
    };
    findings.extend(implicit_checks(plan, history));
    let checks = &plan.case.scenario.expect;
    for (position, check) in checks.iter().enumerate() {
        let found = explicit_check(position, plan, history, late, refusal);
        findings.extend(placed(found, check.span));
    }
    // No scenario can leave delivery unchecked.
    let Counts { attempted, unexpected, .. } = history.ledger.counts;
    if attempted + unexpected > 0
        && !checks.iter().any(|check| matches!(check.value, Check::Delivered(_)))
    {
        findings.extend(delivered::judge(&Delivered::default(), &history.ledger, late));
    }
    findings
}

/// While the harness cannot answer, a sound subject times out, resends and refuses. Only a leak is
/// then still the subject's own.
fn discounted(findings: Vec<Finding>, shortage: Shortage) -> Vec<Finding> {
    let is_leak = |finding: &Finding| {
        use Outcome::{ForbiddenText, SecretInLog, SecretInRequest, StrayEgress};
        matches!(finding.outcome, ForbiddenText | SecretInLog | SecretInRequest | StrayEgress)
    };
    let (leaks, doubtful): (Vec<_>, Vec<_>) = findings.into_iter().partition(is_leak);
    let message = match shortage {
        Shortage::Time(stall) if doubtful.is_empty() && stall < LONG_STALL => return leaks,
        Shortage::Time(stall) => {
            format!("the harness did not run for {stall:.0?} during this case")
        }
        Shortage::Descriptors => {
            "the harness ran out of file descriptors; raise `ulimit -n`".into()
        }
    };
    let example =
        doubtful.first().map(|first| format!("this may follow from it: {}", first.message));
    [leaks, vec![Finding { example, ..Finding::new(Outcome::HarnessStalled, message) }]].concat()
}

fn ended_early(interruption: &Interruption, plan: &Plan, history: &History) -> Finding {
    let scenario = &plan.case.scenario;
    let is_lack = history.serves_plain_input && scenario.config.is_none();
    if let Some(why) = history.refusal_to_start().filter(|why| is_lack && !why.starts_with("panic"))
    {
        // Go wraps a cause in all that it kept from being done.
        let is_wrapping = |part: &&str| {
            ["failed to ", "error ", "Error", "cannot "].iter().any(|start| part.starts_with(start))
        };
        let cause: Vec<_> = why.split(": ").skip_while(is_wrapping).collect();
        let cause = if cause.is_empty() { why.into() } else { cause.join(": ") };
        let message = format!("the sidecar lacks what this case needs: {}", clip(&cause));
        // A gate asks what each side lacks, so there it is an answer.
        let outcome =
            if plan.options.validates { Outcome::LacksComponent } else { Outcome::Unsupported };
        return Finding::new(outcome, message);
    }
    let finding = interrupted(interruption, plan);
    let is_skipped = scenario.optional
        && matches!(
            finding.outcome,
            Outcome::Unsupported | Outcome::NotIsolated | Outcome::NotScaled
        );
    Finding { known: is_skipped.then(|| "The scenario is optional.".into()), ..finding }
}

fn interrupted(interruption: &Interruption, plan: &Plan) -> Finding {
    match interruption {
        Interruption::Pod(error) => {
            let finding = |outcome| Finding::new(outcome, error.to_string());
            match error {
                PodError::InvalidConfig(_)
                | PodError::Spawn { .. }
                | PodError::ExitedEarly(_)
                | PodError::NotIntercepted(_)
                | PodError::NeverHealthy(_) => finding(Outcome::DidNotStart),
                PodError::Unsupported(component) => {
                    finding(Outcome::Unsupported).of_kind(component)
                }
                PodError::NotIsolated(_) | PodError::NoMount => finding(Outcome::NotIsolated),
                PodError::NotScaled(_) => finding(Outcome::NotScaled),
                PodError::Render(_) => finding(Outcome::NotRendered),
                PodError::NoSidecar | PodError::Config(_) | PodError::Io(_) => {
                    finding(Outcome::CouldNotRun)
                }
            }
        }
        Interruption::NotDeployed(why) => {
            Finding::new(Outcome::NotDeployed, format!("the workload did not start: {why}"))
        }
        Interruption::IgnoredSetting(how) => Finding::new(Outcome::IgnoredSetting, how),
        Interruption::Program(failure) => config::judge_program(failure),
        Interruption::TimedOut => Finding::new(
            Outcome::TimedOut,
            format!(
                "the case did not end within {:?}; its `timeout` sets that limit",
                plan.timeout
            ),
        ),
        Interruption::Testbed(why) => Finding::new(Outcome::CouldNotRun, why),
        Interruption::Panicked(why) => Finding::new(Outcome::HarnessCrashed, why),
    }
}

/// What holds in every case, whatever its scenario says.
fn implicit_checks(plan: &Plan, history: &History) -> Vec<Finding> {
    let expects =
        |test: fn(&Check) -> bool| plan.case.scenario.expect.iter().any(|check| test(check));
    let mut findings = Vec::new();
    if plan.needs.platform && !expects(|check| matches!(check, Check::Platform(_))) {
        findings.extend(platform::judge(&Platform::default(), &history.platform));
    }
    findings.extend(requests::ignored_bad_certificates(&history.endpoints));
    if history.own_series_are_missing {
        let message = "the subject's own metrics never arrived as its page has them";
        findings.push(Finding::new(Outcome::OwnMetricsUnsettled, message));
    }
    if plan.needs.records && history.stored.overflowed {
        let message = "too many records were stored to keep for this case's checks";
        findings.push(Finding::new(Outcome::TooManyRecords, message));
    }
    findings
}

fn explicit_check(
    position: usize,
    plan: &Plan,
    history: &History,
    late: &[Group],
    render_refusal: Option<&str>,
) -> Vec<Finding> {
    fn tallied<T: Default>(tally: Option<&T>, judge: impl Fn(&T) -> Vec<Finding>) -> Vec<Finding> {
        judge(tally.unwrap_or(&T::default()))
    }

    let Tallies { attributes, metrics, texts } = &history.tallies;
    match &plan.case.scenario.expect[position].value {
        Check::Preserved(_) if history.stored.overflowed => Vec::new(),
        Check::Delivered(check) => delivered::judge(check, &history.ledger, late),
        Check::Attribute(check) => tallied(attributes.get(&position), |tally| tally.judge(check)),
        Check::Metric(check) => tallied(metrics.get(&position), |tally| tally.judge(check)),
        Check::Never(check) => tallied(texts.get(&position), |tally| tally.judge(check)),
        Check::Platform(check) => platform::judge(check, &history.platform),
        Check::Performance(check) => performance::judge(check, history.measured.as_ref()),
        Check::Relative(_) => vec![Finding::no_baseline()],
        Check::Retries(_) => requests::judge_retries(&history.endpoints, history.time_scale),
        Check::RequestSize(check) => requests::judge_size(check, &history.endpoints),
        Check::Counters(_) => counters::judge(history),
        Check::Preserved(_) => preserved::judge(&plan.options.policy, history),
        Check::Printed(check) => pod::judge_printed(check, history.log()),
        Check::NotRendered(check) => pod::judge_refusal(check, render_refusal),
        Check::Shutdown(check) => pod::judge_shutdown(check, history),
    }
}
