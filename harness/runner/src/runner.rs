//! Schedules cases, and takes each through plan, execute and judge.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use byoo_checks::{History, Interruption, judge};
use byoo_contract::Provider;
use byoo_record::{CaseRecord, Provenance, RunRecord, Verdict};
use byoo_scenario::{Case, Needs, Plan, RunOptions, Scenario};
use byoo_subject::{TimeScale, namespaces};
use futures::StreamExt;
use tokio::sync::{Mutex, OnceCell};

use crate::admission::Admission;
use crate::execute::execute;
use crate::machine::{self, Watchdog};
use crate::reference::{self, References};
use crate::sampler::{SoakObserver, SoakStatus};
use crate::scrapers::Scrapers;
use crate::{alone, application, evidence};

/// Held by a measured case, so that no two run at once.
static MEASURING: Mutex<()> = Mutex::const_new(());

/// How much slower a case runs again after it fell behind, and the longest that it may then take.
const SLOWDOWN: u32 = 4;
const LONGEST_REPEAT: Duration = Duration::from_mins(2);

const UNSEEN_WITHOUT_NAMESPACES: &str = "connections past the gateway, and the addresses on which a config listens: pods had no namespaces of their own";

/// Runs cases with one set of options.
pub struct Runner {
    options: Arc<RunOptions>,
    scrapers: Scrapers,
    /// What the subject says that it has. Knowing it saves each case a failed start.
    components: OnceCell<Option<BTreeSet<String>>>,
    serves_plain_input: OnceCell<bool>,
    watchdog: OnceLock<Watchdog>,
    soak_observer: OnceLock<SoakObserver>,
    admission: Admission,
    references: References,
}

/// A case's record, with the evidence behind it.
#[derive(Debug)]
pub struct CaseResult {
    /// What reports show.
    pub record: CaseRecord,
    /// What was observed.
    pub history: History,
}

impl Runner {
    /// A runner that has run nothing yet.
    pub fn new(options: RunOptions) -> Self {
        let (scrapers, components, serves_plain_input, watchdog, soak_observer) =
            Default::default();
        let (admission, options) = (Admission::new(options.jobs_when_busy()), Arc::new(options));
        Self {
            options,
            scrapers,
            components,
            serves_plain_input,
            watchdog,
            soak_observer,
            admission,
            references: References::default(),
        }
    }

    /// Tells `observer` how far each soak has come. Only the first observer is kept.
    pub fn observe_soaks(&self, observer: impl Fn(SoakStatus) + Send + Sync + 'static) {
        self.soak_observer.get_or_init(|| Arc::new(observer));
    }

    /// The run's settings.
    pub fn options(&self) -> &RunOptions {
        &self.options
    }

    /// The plan of `case` in this run.
    pub fn plan(&self, case: &Case) -> Plan {
        Plan::of(case, &self.options)
    }

    /// Runs one case.
    pub async fn run_case(&self, case: &Case) -> CaseResult {
        let is_measured = Needs::of(case, &self.options).measurement;
        let _measuring = if is_measured { Some(MEASURING.lock().await) } else { None };
        self.run_now(case).await
    }

    /// Measures two runners at once, each on its case, so that both meet the same machine.
    pub async fn measure_together(
        [first, second]: [(&Self, &Case); 2],
    ) -> (CaseResult, CaseResult) {
        let _measuring = MEASURING.lock().await;
        tokio::join!(Box::pin(first.0.run_now(first.1)), Box::pin(second.0.run_now(second.1)))
    }

    /// A case that fell behind its scaled time runs again more slowly. A built-in one that passes
    /// all the same only says so, since it must be quick on any machine.
    async fn run_now(&self, case: &Case) -> CaseResult {
        let mut plan = Plan::of(case, &self.options);
        if plan.needs.recording {
            let history = Box::pin(self.observe(Arc::new(plan.clone()))).await;
            let Some(recording) = &history.recording else { return self.conclude(&plan, history) };
            plan = Plan::of(&application::replaying(case, recording), &self.options);
        }
        loop {
            let result = Box::pin(self.run_plan(Arc::new(plan.clone()))).await;
            let slower = TimeScale::new(result.history.time_scale.factor() / SLOWDOWN);
            let stands = case.is_built_in && result.record.verdict() == Verdict::Pass;
            let is_too_long = slower.shorten(plan.timing.length) > LONGEST_REPEAT;
            let may_stand = (stands || is_too_long) && !case.scenario.measures_outage();
            if !result.history.fell_behind || may_stand {
                return result;
            }
            plan.timing = plan.timing.no_faster_than(slower);
        }
    }

    /// Whether a sidecar starts on the plainest input. If so, what it refuses is what it lacks.
    async fn serves_plain_input(&self, plan: &Plan) -> bool {
        let ask = async || {
            let case = Case { scenario: Scenario::plainest(), own: None, ..plan.case.clone() };
            let components = self.components.get().cloned().flatten();
            Box::pin(execute(&Plan::of(&case, &self.options), components, None))
                .await
                .interruption
                .is_none()
        };
        *self.serves_plain_input.get_or_init(ask).await
    }

    async fn run_plan(&self, plan: Arc<Plan>) -> CaseResult {
        let reference =
            Box::pin(self.references.of(&plan, |healthy| self.observe(Arc::new(healthy))));
        let (reference, mut history) = if plan.needs.measurement {
            (reference.await, self.observe(plan.clone()).await)
        } else {
            tokio::join!(reference, self.observe(plan.clone()))
        };
        reference::reconcile(&plan, &mut history, reference);
        self.conclude(&plan, history)
    }

    async fn observe(&self, plan: Arc<Plan>) -> History {
        let case = &plan.case;
        let listing = self.components.get_or_init(|| self.options.subject.components());
        let components =
            if case.scenario.telemetry.is_empty() { None } else { listing.await.clone() };
        let _scraping = if plan.needs.scrapes { self.scrapers.take_turn().await } else { None };
        let _admitted = self.admission.admit().await;
        let _room = machine::admit().await;
        let (watchdog, began) = (self.watchdog.get_or_init(Watchdog::start), Instant::now());
        let (shared, observer) = (plan.clone(), self.soak_observer.get().cloned());
        // A bug of ours is no verdict on the subject, and must not end the other cases.
        let task = tokio::spawn(async move { execute(&shared, components, observer).await });
        let history = task.await.unwrap_or_else(|panic| History {
            interruption: Some(Interruption::Panicked(panic.to_string())),
            ..History::default()
        });
        let mut history = History { shortage: watchdog.worst_since(began), ..history };
        if self.options.subject.sidecar().is_some() && history.refusal_to_start().is_some() {
            history.serves_plain_input = Box::pin(self.serves_plain_input(&plan)).await;
        }
        history
    }

    fn conclude(&self, plan: &Plan, history: History) -> CaseResult {
        let mut record = judge(plan, &history);
        let is_kept = self.options.keeps_passing || record.verdict() != Verdict::Pass;
        if let Some(folder) = self.options.keep.as_ref().filter(|_| is_kept) {
            evidence::keep(folder, &history, &mut record);
        }
        CaseResult { record, history }
    }

    /// Generates, sends and verifies the items of `case` with no subject, and measures this
    /// process doing so.
    pub async fn run_without_subject(&self, case: &Case) -> CaseRecord {
        let plan = Plan::of(&alone::simplify(case), &self.options);
        judge(&plan, &alone::execute(&plan).await)
    }

    /// Runs every case, calling `on_done` as each one ends.
    pub async fn run(
        &self,
        cases: &[Case],
        mut on_done: impl FnMut(&Case, &CaseResult),
    ) -> RunRecord {
        let began = Instant::now();
        let mut order: Vec<_> = cases.iter().enumerate().collect();
        order.sort_by_key(|(_, case)| Reverse(waits(case)));
        let mut running = futures::stream::iter(order)
            .map(|(position, case)| async move { (position, self.run_case(case).await) })
            .buffer_unordered(self.options.jobs());
        let mut records = Vec::new();
        while let Some((position, result)) = running.next().await {
            on_done(&cases[position], &result);
            records.push((position, result.record));
        }
        records.sort_by_key(|(position, _)| *position);
        self.record_of(records.into_iter().map(|(_, record)| record).collect(), began)
    }

    /// The record of a run that `began` then and had these cases.
    pub fn record_of(&self, records: Vec<CaseRecord>, began: Instant) -> RunRecord {
        let isolated = namespaces::are_in_use() || has_only_loopback();
        let mut not_checked: BTreeSet<_> =
            records.iter().flat_map(|case| case.not_checked.clone()).collect();
        not_checked.extend((!namespaces::are_in_use()).then(|| UNSEEN_WITHOUT_NAMESPACES.into()));
        RunRecord {
            provenance: Provenance::since(began),
            not_checked,
            shard: None,
            seed: self.options.seed,
            subject: self.options.subject.to_string(),
            isolated,
            overlay: records.iter().flat_map(|case| case.overlay.iter().cloned()).collect(),
            seconds: began.elapsed().as_millis() as f64 / 1000.0,
            cases: records.into(),
        }
    }
}

/// Ranks a case by how long it is likely to wait, so that the longest can go first. The real
/// exporters of two providers keep slow schedules of their own.
fn waits(case: &Case) -> u8 {
    let uses = |provider| u8::from(case.cells().any(|cell| cell.0 == provider));
    let has_steps = u8::from(!case.scenario.steps.is_empty());
    2 * uses(Provider::Datadog) + has_steps * (1 + uses(Provider::AzureMonitor))
}

/// Whether this process's network namespace has no way out.
fn has_only_loopback() -> bool {
    std::fs::read_to_string("/proc/self/net/dev").is_ok_and(|table| {
        table.lines().filter_map(|line| line.split_once(':')).all(|(name, _)| name.trim() == "lo")
    })
}
