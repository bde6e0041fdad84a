//! Runs cases, many at a time, into a run record.

mod scrapers;

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use byoo_record::{CaseRecord, Finding, Outcome, RunRecord};
use byoo_subject::{Renderer, Subject};
use futures::StreamExt;
use parking_lot::Mutex;

use self::scrapers::Scrapers;
use crate::known::Known;
use crate::scenario::Case;
use crate::stage::{self, Performance, StoreKind};

/// The seed of a run that is given none.
pub const DEFAULT_SEED: u64 = 1;

/// What all the cases of a run share.
#[derive(Debug, Default)]
pub struct Runner {
    /// The collector under test.
    pub subject: Subject,
    /// What writes each pod's config and secret files.
    pub renderer: Renderer,
    /// What serves `/federate`.
    pub federation: StoreKind,
    /// The seed that all content is drawn from.
    pub seed: u64,
    /// The findings that are accepted.
    pub known: Known,
    /// How many cases run at once.
    pub jobs: Option<NonZeroUsize>,
    /// Where to keep the config, log and traffic of each case that does not pass.
    pub keep: Option<PathBuf>,
    /// Keeps the stored records and the subject's own metrics, whether or not a check needs them.
    pub observe_everything: bool,
    /// Has the subject validate each config as it was rendered, before the overlay.
    pub validates: bool,
    /// The flags, besides the subject and seed, that a replay needs.
    pub replay_flags: Vec<String>,
    /// Limits the cases that scrape every second.
    pub scrapers: Scrapers,
    /// Component types that the subject has been found to lack.
    pub lacks: Mutex<BTreeSet<String>>,
}

impl Runner {
    /// How many cases run at once. They mostly wait, so it is many more than there are cores,
    /// but a real Collector needs far more memory and time to start.
    pub fn jobs(&self) -> usize {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        // Unoptimised, the harness is busy rather than waiting, and more cases would only starve.
        let is_light = self.subject == Subject::Embedded && !cfg!(debug_assertions);
        let per_core = if is_light { 48 } else { 12 };
        self.jobs.map_or(per_core * cores.min(3), usize::from)
    }

    /// Whether all of a case's telemetry is awaited and kept, the subject's own metrics included.
    pub fn observes(&self, case: &Case) -> bool {
        self.observe_everything || case.scenario.checks_policy()
    }

    /// Runs one case, and gives its record with all that was observed.
    pub async fn perform(self: &Arc<Self>, case: &Case) -> Performance {
        let _turn = if self.observes(case) || case.scenario.waits_for_scrapes() {
            self.scrapers.take_turn().await
        } else {
            None
        };
        let began = Instant::now();
        let (runner, owned) = (self.clone(), case.clone());
        // A bug of ours is no verdict on the subject, and must not take the other cases with it.
        let played = tokio::spawn(async move { stage::perform(&runner, &owned).await }).await;
        let mut performance = played.unwrap_or_else(|error| {
            Performance::of_only(Finding::new(Outcome::HarnessCrashed, error.to_string()))
        });
        let record = &mut performance.record;
        let providers: BTreeSet<_> = case.cells().map(|cell| cell.0).collect();
        record.name.clone_from(&case.name);
        record.title.clone_from(&case.scenario.name);
        record.provider = providers.first().copied().filter(|_| providers.len() == 1);
        record.cells = case.cells().collect();
        record.replay = self.replay(case);
        record.seconds = began.elapsed().as_millis() as f64 / 1000.0;
        self.known.apply(record);
        if let Some(folder) = &self.keep {
            performance.keep_in(folder);
        }
        performance
    }

    /// Runs every case, calling `on_done` as each one ends.
    pub async fn run(
        self: &Arc<Self>,
        cases: &[Case],
        mut on_done: impl FnMut(&Performance),
    ) -> RunRecord {
        let began = Instant::now();
        let mut records = vec![CaseRecord::default(); cases.len()];
        // Cases with steps wait the longest, so they go first.
        let mut order: Vec<_> = (0..cases.len()).collect();
        order.sort_by_key(|&index| cases[index].scenario.steps.is_empty());
        let mut running = futures::stream::iter(order)
            .map(|index| async move { (index, self.perform(&cases[index]).await) })
            .buffer_unordered(self.jobs());
        while let Some((index, performance)) = running.next().await {
            on_done(&performance);
            records[index] = performance.record;
        }
        self.record_of(records, began)
    }

    /// The record of a run that `began` then and had these cases.
    pub fn record_of(&self, records: Vec<CaseRecord>, began: Instant) -> RunRecord {
        RunRecord {
            verdict: records
                .iter()
                .map(|case| case.verdict)
                .max()
                .unwrap_or(byoo_record::Verdict::Inconclusive),
            seed: self.seed,
            subject: self.subject.to_string(),
            isolated: has_only_loopback(),
            overlay: records.iter().flat_map(|case| case.overlay.iter().cloned()).collect(),
            seconds: began.elapsed().as_millis() as f64 / 1000.0,
            cases: records,
        }
    }

    /// The seed of one case. It depends on nothing that another run could change.
    pub fn seed_of(&self, case: &Case) -> u64 {
        case.name
            .bytes()
            .fold(self.seed, |seed, byte| (seed ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3))
    }

    fn replay(&self, case: &Case) -> String {
        let in_file = [case.source.name(), "--case", &case.name];
        self.command_for(if case.is_built_in { &in_file[2..] } else { &in_file })
    }

    /// The command that runs `selection` with this run's settings.
    pub fn command_for(&self, selection: &[&str]) -> String {
        let (seed, subject) = (self.seed.to_string(), self.subject.to_string());
        let renderer = self.renderer.to_string();
        let mut words = [&["byoo", "run"], selection, &["--seed", &seed]].concat();
        if self.subject != Subject::Embedded {
            words.extend(["--subject", &subject]);
        }
        if self.renderer != Renderer::BuiltIn {
            words.extend(["--renderer", &renderer]);
        }
        let federation = self.federation.to_string();
        if self.federation != StoreKind::Embedded {
            words.extend(["--federation", &federation]);
        }
        words.extend(self.replay_flags.iter().map(String::as_str));
        shlex::try_join(words).unwrap_or_default()
    }
}

/// Whether this process's network namespace has no way out.
fn has_only_loopback() -> bool {
    std::fs::read_to_string("/proc/self/net/dev").is_ok_and(|table| {
        table.lines().filter_map(|line| line.split_once(':')).all(|(name, _)| name.trim() == "lo")
    })
}
