//! The settings that all the cases of a run share.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use byoo_compat::policy::Policy;
use byoo_subject::{Renderer, StoreKind, Subject};

use crate::known::Known;

/// The seed of a run that is given none.
pub const DEFAULT_SEED: u64 = 1;

/// The settings of a run. They do not change while it lasts.
#[derive(Debug, Clone, Default)]
#[expect(clippy::struct_excessive_bools, reason = "each is independent of the others")]
pub struct RunOptions {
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
    /// The transformations that the `preserved` check allows.
    pub policy: Policy,
    /// How many cases run at once.
    pub jobs: Option<NonZeroUsize>,
    /// Where to keep the config, log and traffic of each case that does not pass.
    pub keep: Option<PathBuf>,
    /// Keeps those of passing cases too.
    pub keeps_passing: bool,
    /// Leaves every wait of the subject's as it is in production.
    pub real_time: bool,
    /// Keeps the stored records and the subject's own metrics, whether or not a check needs them.
    pub observe_everything: bool,
    /// Has the subject validate each config as it was rendered, before the overlay.
    pub validates: bool,
    /// Asks the subject for the effective settings of each config that it has validated.
    pub prints_settings: bool,
    /// Logs each stored item, so that the run can be compared with another.
    pub logs_items: bool,
    /// Takes whatever a user's config does in a healthy run as approved.
    pub approves: bool,
    /// The flags, besides the subject and seed, that a replay needs.
    pub replay_flags: Vec<String>,
}

impl RunOptions {
    /// The most cases that run at once. They mostly wait, so it is many more than there are cores.
    pub fn jobs(&self) -> usize {
        self.jobs_at(48)
    }

    /// How many of those start even on a busy machine. A real Collector needs far more time to
    /// start, and so does a harness that is not optimised.
    pub fn jobs_when_busy(&self) -> usize {
        let is_light = self.subject == Subject::Embedded && !cfg!(debug_assertions);
        self.jobs_at(if is_light { 48 } else { 12 })
    }

    fn jobs_at(&self, per_core: usize) -> usize {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        self.jobs.map_or(per_core * cores.min(3), usize::from)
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
