//! Compares the findings of the two sides.

use std::collections::{BTreeMap, BTreeSet};

use byoo_record::{Finding, Outcome, Verdict};
use byoo_runner::CaseResult;
use byoo_scenario::Case;

use super::record::{Delivery, FindingGroup};

/// How often a difference must be seen.
pub const REPEATS: usize = 2;
/// How often a case may be run for that.
pub const MOST_RUNS: usize = 3;

/// A single run may have this many times the items of a finding that the baseline ever had.
const FAR_BEYOND: u64 = 3;

/// What makes two findings the same: their outcome, kind and field.
type FindingKey = (Outcome, Option<String>, Option<String>);

/// What is kept of one run of one case.
#[derive(Debug, Default)]
pub struct Run {
    /// Each kind of finding, with how many items it concerns.
    findings: BTreeMap<FindingKey, (u64, Finding)>,
    deprecations: BTreeSet<String>,
    /// Whether it ended before the workload could send.
    never_began: bool,
    /// Whether something could not be checked, and nothing else failed.
    is_inconclusive: bool,
    replay: String,
}

impl From<&CaseResult> for Run {
    fn from(CaseResult { record, history, .. }: &CaseResult) -> Self {
        let mut findings = BTreeMap::new();
        // A stall is the machine's, whichever side meets it.
        for finding in
            record.findings.iter().filter(|finding| finding.outcome != Outcome::HarnessStalled)
        {
            let Finding { outcome, kind, field, .. } = finding.clone();
            let entry = findings.entry((outcome, kind, field)).or_insert((0, finding.clone()));
            entry.0 += finding.items.unwrap_or(1);
        }
        Self {
            findings,
            deprecations: history.log().lines().filter_map(deprecation).collect(),
            never_began: record.verdict() != Verdict::Pass && record.ledger.attempted == 0,
            is_inconclusive: record.verdict() == Verdict::Inconclusive,
            replay: record.replay.clone(),
        }
    }
}

/// The message of a log line that warns of a deprecation, without its time and context.
fn deprecation(line: &str) -> Option<String> {
    let warns = |text: &&str| text.to_lowercase().contains("deprecat");
    let line = Some(line).filter(warns)?;
    match serde_json::from_str::<serde_json::Value>(line) {
        Ok(entry) => entry["msg"].as_str().filter(warns).map(Into::into),
        Err(_) => line
            .split('\t')
            .filter(|line| !line.starts_with('{'))
            .find(warns)
            .map(|line| line.trim().into()),
    }
}

/// The runs of one case so far.
#[derive(Debug, Default)]
pub struct Runs {
    /// On the baseline.
    pub baseline: Vec<Run>,
    /// On the candidate.
    pub candidate: Vec<Run>,
    /// Whether it is a user's case, whose config may be meant to change or drop items.
    is_the_users: bool,
}

impl Runs {
    /// Enters one run of `case` on each side.
    pub fn add(&mut self, case: &Case, [baseline, candidate]: &[CaseResult; 2]) {
        self.is_the_users = case.scenario.config.is_some() && !case.is_built_in;
        self.baseline.push(baseline.into());
        self.candidate.push(candidate.into());
    }

    /// In how many runs the candidate had more of this than the baseline ever did, and the reverse.
    fn times_ahead(&self, key: &FindingKey) -> [usize; 2] {
        let items = |run: &Run| run.findings.get(key).map_or(0, |found| found.0);
        [[&self.candidate, &self.baseline], [&self.baseline, &self.candidate]].map(
            |[these, those]| {
                let most = those.iter().map(items).max().unwrap_or(0);
                these.iter().filter(|run| items(run) > most).count()
            },
        )
    }

    /// Whether another run could change what is said of the case.
    pub fn is_undecided(&self) -> bool {
        let keys = self.candidate.iter().chain(&self.baseline).flat_map(|run| run.findings.keys());
        let mut times = keys.flat_map(|key| self.times_ahead(key));
        self.candidate.len() < MOST_RUNS
            && (self.candidate_has_no_verdict() || times.any(|count| (1..REPEATS).contains(&count)))
    }

    /// Whether no run on the candidate could be judged, whatever became of the baseline's.
    pub fn candidate_has_no_verdict(&self) -> bool {
        self.candidate.iter().all(|run| run.never_began || run.is_inconclusive)
    }

    /// Whether neither side ever got as far as sending, so that they agree on nothing.
    pub fn never_began(&self) -> bool {
        self.baseline.iter().chain(&self.candidate).all(|run| run.never_began)
    }
}

/// Compares every case.
pub fn compare<'a>(cases: impl Iterator<Item = (&'a str, &'a Runs)>) -> Delivery {
    let [mut worse, mut better, mut shared, mut unrepeated] = [(); 4].map(|()| BTreeMap::new());
    let [mut warned, mut warns] = [(); 2].map(|()| BTreeSet::new());
    for (name, runs) in cases {
        let mut seen = BTreeSet::new();
        for run in runs.candidate.iter().chain(&runs.baseline) {
            for (key, (_, finding)) in run.findings.iter().filter(|entry| seen.insert(entry.0)) {
                let class = match runs.times_ahead(key) {
                    [times, _] if times >= REPEATS => &mut worse,
                    // An item that now arrives unchanged may be one that should have been redacted.
                    [_, times]
                        if times >= REPEATS && runs.is_the_users && finding.ids.is_some() =>
                    {
                        continue;
                    }
                    [_, times] if times >= REPEATS => &mut better,
                    [0, 0] => &mut shared,
                    _ => &mut unrepeated,
                };
                let first = || FindingGroup {
                    finding: finding.clone(),
                    cases: Vec::new(),
                    replay: run.replay.clone(),
                };
                class.entry(key).or_insert_with(first).cases.push(name.into());
            }
        }
        warned.extend(runs.baseline.iter().flat_map(|run| &run.deprecations));
        warns.extend(runs.candidate.iter().flat_map(|run| &run.deprecations));
    }
    let [worse, better, shared, unrepeated] =
        [worse, better, shared, unrepeated].map(|found| found.into_values().collect());
    let new_deprecations = warns.difference(&warned).map(|&it| it.clone()).collect();
    Delivery { worse, better, shared, unrepeated, new_deprecations }
}

/// Each case with a failure that the candidate did not repeat, and that no run of any case showed
/// on the baseline in nearly as many items. An inconclusive finding is left out, since a busy machine gives those.
pub fn lone_failures<'a>(
    cases: &[(&'a str, &'a Runs)],
) -> impl Iterator<Item = (&'a str, &'a Finding)> {
    let mut excused = BTreeMap::<_, u64>::new();
    for (key, (items, _)) in
        cases.iter().flat_map(|(_, runs)| &runs.baseline).flat_map(|run| &run.findings)
    {
        let most = excused.entry(key).or_default();
        *most = (items * FAR_BEYOND).max(*most);
    }
    cases.iter().filter_map(move |&(name, runs)| {
        let mut findings = runs.candidate.iter().flat_map(|run| &run.findings);
        let (_, (_, finding)) = findings.find(|&(key, (items, finding))| {
            finding.verdict == Verdict::Fail
                && excused.get(key) < Some(items)
                && runs.times_ahead(key)[0] < REPEATS
        })?;
        Some((name, finding))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gate::reasons::of_unjudged;
    use crate::gate::record::Part;

    /// Runs in which `finding` concerns so many items each.
    fn runs(finding: &Finding, baseline: &[u64], candidate: &[u64]) -> Runs {
        let run = |&items: &u64| {
            let entry = ((finding.outcome, None, None), (items, finding.clone()));
            Run {
                findings: (items > 0).then_some(entry).into_iter().collect(),
                is_inconclusive: items > 0 && finding.verdict == Verdict::Inconclusive,
                ..Run::default()
            }
        };
        let [baseline, candidate] =
            [baseline, candidate].map(|runs| runs.iter().map(run).collect());
        Runs { baseline, candidate, is_the_users: false }
    }

    fn unjudged(cases: &[Runs]) -> String {
        let cases: Vec<_> = cases.iter().map(|runs| ("a", runs)).collect();
        of_unjudged(&cases, Part::Delivery).into_iter().map(|reason| reason.message).collect()
    }

    /// The class of a loss of so many items in each run, or `again`.
    fn class(baseline: &[u64], candidate: &[u64]) -> &'static str {
        let runs = runs(&Finding::new(Outcome::Lost, ""), baseline, candidate);
        let it = compare([("case", &runs)].into_iter());
        let classes = [
            ("worse", it.worse),
            ("better", it.better),
            ("shared", it.shared),
            ("unrepeated", it.unrepeated),
        ];
        if runs.is_undecided() {
            "again"
        } else {
            classes.iter().find(|class| !class.1.is_empty()).map_or("", |class| class.0)
        }
    }

    #[test]
    fn only_what_the_candidate_repeats_is_worse() {
        assert_eq!(class(&[0], &[0]), "");
        assert_eq!(class(&[3], &[3]), "shared");
        assert_eq!(class(&[3, 3], &[0, 0]), "better");
        assert_eq!(class(&[0], &[1]), "again");
        assert_eq!(class(&[0, 0], &[1, 1]), "worse");
        assert_eq!(class(&[3, 3], &[9, 9]), "worse");
        assert_eq!(class(&[0, 1], &[1, 1]), "shared");
        assert_eq!(class(&[1, 0, 0], &[0, 0, 0]), "unrepeated");
        assert_eq!(class(&[0, 0], &[1, 0]), "again");
        assert_eq!(class(&[0, 0, 0], &[1, 0, 1]), "worse");
        assert_eq!(class(&[0, 0, 0], &[1, 0, 0]), "unrepeated");
    }

    #[test]
    fn a_failure_that_only_the_candidate_had_is_no_pass_even_once() {
        let lost = Finding::new(Outcome::Lost, "1 span lost");
        let once = || runs(&lost, &[0, 0, 0], &[1, 0, 0]);
        assert_eq!(
            unjudged(&[once()]),
            "1 case failed once on the candidate in a way that the baseline never did, first a: 1 span lost"
        );
        assert_eq!(unjudged(&[once(), runs(&lost, &[0, 1, 0], &[0, 0, 0])]), "");
        assert_eq!(unjudged(&[runs(&lost, &[3, 3, 3], &[4, 3, 3])]), "");
        assert_eq!(unjudged(&[runs(&lost, &[0, 0], &[1, 1])]), "");
        assert!(unjudged(&[runs(&lost, &[3, 3, 3], &[90, 3, 3])]).contains("failed once"));
    }

    #[test]
    fn a_case_needs_one_run_on_the_candidate_with_a_verdict() {
        let late = Finding::new(Outcome::TimedOut, "");
        assert!(runs(&late, &[1], &[1]).is_undecided());
        for baseline in [[1, 1, 1], [0, 1, 0]] {
            assert_eq!(
                unjudged(&[runs(&late, &baseline, &[1, 1, 1])]),
                "1 case reached no verdict on the candidate, first a"
            );
        }
        assert_eq!(unjudged(&[runs(&late, &[1, 0], &[1, 0])]), "");
        assert_eq!(unjudged(&[runs(&late, &[0, 0, 0], &[1, 0, 0])]), "");
    }

    #[test]
    fn a_stalled_harness_is_never_the_candidates_failure() {
        let run = |findings: Vec<_>| {
            let record =
                byoo_record::CaseRecord { findings: findings.into(), ..Default::default() };
            Run::from(&CaseResult { record, history: byoo_checks::History::default() })
        };
        let stalled = || run(vec![Finding::new(Outcome::HarnessStalled, "")]);
        let runs = Runs {
            baseline: vec![run(Vec::new()), run(Vec::new())],
            candidate: vec![stalled(), stalled()],
            is_the_users: false,
        };
        assert!(compare([("a", &runs)].into_iter()).worse.is_empty());
        assert_eq!(unjudged(&[runs]), "1 case reached no verdict on the candidate, first a");
    }

    #[test]
    fn a_deprecation_is_its_message_alone() {
        let console = "2027-01-02T11:00:00Z\twarn\tbuilders.go:40\t\"otlp\" alias is deprecated\t{\"id\": \"1\"}";
        assert_eq!(deprecation(console).unwrap(), "\"otlp\" alias is deprecated");
        assert_eq!(
            deprecation(r#"{"ts":1,"msg":"Deprecated field"}"#).unwrap(),
            "Deprecated field"
        );
        assert_eq!(deprecation("1\twarn\tretrying"), None);
    }
}
