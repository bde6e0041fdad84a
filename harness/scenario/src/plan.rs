//! What one case needs from the testbed, and must observe.

use std::sync::Arc;
use std::time::Duration;

use byoo_mocks::vendors::Effect;
use byoo_subject::Renderer;
use byoo_subject::overlay::{Rules, Scrapes};

use crate::case::Case;
use crate::check::Check;
use crate::options::RunOptions;
use crate::scenario::Telemetry;
use crate::timing::Timing;

const DEFAULT_TIMEOUT: Duration = Duration::from_mins(2);
/// The shortest default timeout of any exporter.
const EXPORTER_TIMEOUT: Duration = Duration::from_secs(5);

/// All that is decided about a case before it runs.
#[derive(Debug, Clone)]
pub struct Plan {
    /// The case.
    pub case: Case,
    /// The run's settings.
    pub options: Arc<RunOptions>,
    /// The case's own seed, which depends only on its name and the run's seed. Cases that are
    /// compared with one approval or reference all have the run's.
    pub seed: u64,
    /// The longest that the case may take.
    pub timeout: Duration,
    /// The times that it states, and how much faster it can run.
    pub timing: Timing,
    /// What must be observed.
    pub needs: Needs,
    /// How the subject's config is adapted to the case.
    pub overlay: Rules,
}

/// The observations that cost time or memory, and so are made only when asked for.
#[derive(Debug, Clone, Copy, Default)]
#[expect(clippy::struct_excessive_bools, reason = "each is independent of the others")]
pub struct Needs {
    /// Every stored record, all at once.
    pub records: bool,
    /// Each request and stored record, as it arrives.
    pub tallies: bool,
    /// At least one scrape.
    pub scrapes: bool,
    /// Every platform series about the workload.
    pub platform: bool,
    /// The subject's counters, once they have caught up with its exports.
    pub counters: bool,
    /// The subject's own metrics, both on its page and at the vendor.
    pub own_series: bool,
    /// The metrics that the workload and the platform offer.
    pub sources: bool,
    /// The case's cost, measured while no other measured case runs.
    pub measurement: bool,
    /// The subject's word that a config with a user's settings in it is valid.
    pub validation: bool,
    /// The renderer's refusal, in place of a pod.
    pub render_refusal: bool,
    /// What a user's config does to each item, which is approved rather than stated in advance.
    pub effects: bool,
    /// Healthy runs of that config, to say which effects are meant.
    pub reference: bool,
    /// Only a recording of what the workload's program sends.
    pub recording: bool,
}

impl Plan {
    /// Plans `case`.
    pub fn of(case: &Case, options: &Arc<RunOptions>) -> Self {
        let needs = Needs::of(case, options);
        let timing = Timing::of(&case.scenario, !options.real_time && !needs.scrapes);
        let default_timeout = DEFAULT_TIMEOUT.saturating_add(timing.length);
        let keeps_retries = options.real_time
            || timing.has_long_outage
            || case.scenario.measures_outage()
            || case.scenario.real_time;
        let mix = |seed: u64, byte| (seed ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
        Self {
            case: case.clone(),
            options: options.clone(),
            seed: if needs.effects {
                options.seed
            } else {
                case.name.bytes().fold(options.seed, mix)
            },
            timeout: case.scenario.timeout.map_or(default_timeout, |period| period.0),
            needs,
            overlay: overlay_rules(case, needs, keeps_retries),
            timing,
        }
    }

    /// The command that runs the case again.
    pub fn replay(&self) -> String {
        if let Some(standard) = self.case.own.as_ref().and_then(|own| own.standard.as_ref()) {
            let arguments = standard.arguments.iter().map(String::as_str);
            return self
                .options
                .command_for(&arguments.chain(["--case", &self.case.name]).collect::<Vec<_>>());
        }
        let in_file = [self.case.source.name(), "--case", &self.case.name];
        self.options.command_for(if self.case.is_built_in { &in_file[2..] } else { &in_file })
    }
}

impl Needs {
    /// What `case` needs in a run with these options.
    pub fn of(case: &Case, options: &RunOptions) -> Self {
        let mut needs = Self {
            records: options.observe_everything,
            own_series: options.observe_everything,
            validation: case.scenario.config.is_some()
                || !case.is_built_in
                || options.renderer != Renderer::BuiltIn
                || options.subject.sidecar().is_some(),
            platform: case.scenario.follows_platform_at().is_some(),
            ..Self::default()
        };
        for check in &case.scenario.expect {
            match check.value {
                Check::Attribute(_) | Check::Never(_) => needs.tallies = true,
                Check::Metric(_) => (needs.tallies, needs.scrapes) = (true, true),
                Check::Preserved(_) => {
                    (needs.records, needs.own_series, needs.sources) = (true, true, true);
                }
                Check::Counters(_) => needs.counters = true,
                Check::Performance(_) => needs.measurement = true,
                Check::NotRendered(_) => needs.render_refusal = true,
                Check::Delivered(_)
                | Check::Platform(_)
                | Check::Retries(_)
                | Check::Shutdown(_)
                | Check::Relative(_)
                | Check::Printed(_)
                | Check::RequestSize(_) => {}
            }
        }
        let workload = &case.scenario.workload;
        needs.recording = workload.command.is_some() && workload.send.file.is_none();
        needs.effects =
            case.own.as_ref().is_some_and(|own| own.notes_effects(&case.scenario, options));
        needs.reference =
            needs.effects && case.scenario.telemetry.iter().any(Telemetry::may_change);
        needs.scrapes |= needs.platform || needs.own_series;
        needs
    }
}

fn overlay_rules(case: &Case, needs: Needs, keeps_retries: bool) -> Rules {
    let faults =
        case.scenario.steps.iter().filter_map(|step| step.fault()).map(|fault| fault.effect);
    let scrapes = if needs.scrapes {
        Scrapes::EverySecond
    } else if case.scenario.workload.exposes.is_none() && faults.clone().next().is_some() {
        Scrapes::Off
    } else {
        Scrapes::AsWritten
    };
    let is_timeout = |effect| matches!(effect, Effect::SlowReply(wait) if wait >= EXPORTER_TIMEOUT);
    let breaks = |effect: Effect| {
        effect.is_on_connections() || matches!(effect, Effect::Reset | Effect::LoseReply)
    };
    Rules {
        scrapes,
        keeps_timeouts: faults.clone().any(is_timeout),
        keeps_retries,
        breaks_connections: faults.clone().any(breaks),
    }
}
