//! One drawn schedule. It runs as the scenario file that it prints, so a kept one replays exactly.

use std::num::{NonZeroU32, NonZeroU64};
use std::time::Duration;

use byoo_contract::{Protocol, Provider, Signal};
use byoo_input::{Diagnostics, Source};
use byoo_mocks::vendors::{BadCertificate, Effect, Fault, is_retryable};
use byoo_scenario::Case;
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

/// The fewest items of any signal that are certain to pass [`SIZE_LIMIT`].
const ITEMS_OVER_LIMIT: u32 = 64;
/// Every provider's form of one everyday item fits in this.
const SIZE_LIMIT: u64 = 4096;

/// A provider, and the faults that it has one after another.
#[derive(Debug, Clone, PartialEq)]
pub struct Schedule {
    provider: Provider,
    signals: Vec<Signal>,
    protocol: Protocol,
    episodes: Vec<Episode>,
}

/// A fault, the traffic that runs into it, and maybe a restart while it lasts.
#[derive(Debug, Clone, PartialEq)]
struct Episode {
    fault: Fault,
    items: u32,
    restarts: bool,
}

fn pick<T: Copy>(rng: &mut SmallRng, choices: &[T]) -> T {
    choices[rng.random_range(..choices.len())]
}

impl Schedule {
    /// The schedule numbered `index` of those that `seed` gives.
    pub fn draw(seed: u64, index: u32) -> Self {
        let rng = &mut SmallRng::seed_from_u64(seed.rotate_left(32) ^ u64::from(index));
        let provider = pick(rng, Provider::ALL);
        let one = vec![pick(rng, provider.signals())];
        Self {
            provider,
            signals: if rng.random() { one } else { provider.signals().to_vec() },
            protocol: pick(rng, Protocol::ALL),
            episodes: (0..rng.random_range(1..=4)).map(|_| Episode::draw(provider, rng)).collect(),
        }
    }

    /// Each schedule that is one step simpler, the simplest first.
    pub fn simpler(&self) -> Vec<Self> {
        let with = |change: &dyn Fn(&mut Self)| {
            let mut copy = self.clone();
            change(&mut copy);
            copy
        };
        let positions = || 0..self.episodes.len();
        let mut all: Vec<_> = positions()
            .map(|at| with(&|smaller| smaller.episodes = vec![self.episodes[at].clone()]))
            .collect();
        all.extend(positions().map(|at| with(&|smaller| _ = smaller.episodes.remove(at))));
        all.extend(
            self.signals.iter().map(|&signal| with(&|smaller| smaller.signals = vec![signal])),
        );
        for at in positions() {
            all.push(with(&|smaller| smaller.episodes[at].restarts = false));
            all.push(with(&|smaller| {
                smaller.episodes[at].items = smaller.episodes[at].fewest_items();
            }));
            all.push(with(&|smaller| {
                let fault = &mut smaller.episodes[at].fault;
                (fault.lasts, fault.requests) = (None, Some(NonZeroU64::MIN));
            }));
        }
        all.push(with(&|smaller| smaller.protocol = Protocol::Http));
        all.retain(|smaller| smaller != self);
        all.dedup();
        all
    }

    pub fn yaml(&self) -> String {
        let mut steps = Vec::new();
        for Episode { fault, items, restarts } in &self.episodes {
            steps.extend([
                json!({ "fault": fault }),
                json!({ "send": { "items": items } }),
                json!({ "wait": { "fault": "fired" } }),
            ]);
            steps.extend(restarts.then(|| json!({ "pod": "restart" })));
        }
        if self.episodes.is_empty() {
            steps.push(json!({ "send": { "items": 1 } }));
        }
        let scenario = json!({
            "name": "a drawn schedule of faults loses nothing that it need not",
            "workload": { "protocol": self.protocol, "send": { "items": 0 } },
            "telemetry": [{ "provider": self.provider, "types": self.signals }],
            "steps": steps,
            "expect": self.invariants(),
        });
        serde_saphyr::to_string(&scenario).unwrap_or_default()
    }

    /// What must hold under these faults. Nothing is ever allowed to be lost or altered.
    fn invariants(&self) -> Vec<Value> {
        let has = |test: &dyn Fn(Effect) -> bool| {
            self.episodes.iter().any(|episode| test(episode.fault.effect))
        };
        let is_final = |effect| match effect {
            Effect::Status { status, .. } => !is_retryable(self.provider, status),
            Effect::PartialSuccess(_) | Effect::RevokeKey => true,
            _ => false,
        };
        let mut delivered = json!({ "lost": 0 });
        if has(&is_final) {
            (delivered["rejected"], delivered["at_least"]) = ("any".into(), 0.into());
        }
        // A connection that is cut may have carried a request that was stored.
        if has(&|effect| {
            effect == Effect::LoseReply || effect == Effect::Reset || effect.is_on_connections()
        }) {
            delivered["duplicated"] = "any".into();
        }
        let mut checks = vec![json!({ "delivered": delivered }), json!({ "shutdown": {} })];
        if has(&|effect| matches!(effect, Effect::Status { .. })) {
            checks.push(json!({ "retries": {} }));
        }
        // Counters start again with the process, and cannot know what a vendor did in silence.
        // Remote write refuses a repeat of what it has stored, as out of order.
        let refuses_repeats =
            matches!(self.provider, Provider::Prometheus | Provider::KratosThanos);
        let hides_fate = has(&|effect| matches!(effect, Effect::PartialSuccess(_)))
            || (delivered.get("duplicated").is_some() && (refuses_repeats || has(&is_final)));
        if !hides_fate && !self.episodes.iter().any(|episode| episode.restarts) {
            checks.push(json!({ "counters": {} }));
        }
        checks
    }

    /// The schedule as a case called `name`.
    pub fn case(&self, name: &str) -> Result<Case, Diagnostics> {
        byoo_scenario::from_source(name, &Source::new(&format!("{name}.yaml"), &self.yaml()))
    }
}

impl Episode {
    fn draw(provider: Provider, rng: &mut SmallRng) -> Self {
        let millis = |rng: &mut SmallRng| Duration::from_millis(rng.random_range(5..60) * 10);
        let status = pick(rng, &[400, 401, 408, 429, 500, 502, 503, 504]);
        let retry_after =
            (matches!(status, 429 | 503) && rng.random()).then_some(Duration::from_secs(1));
        let refusal = Effect::Status { status, retry_after };
        let effects = [
            refusal,
            refusal,
            refusal,
            Effect::Reset,
            Effect::LoseReply,
            Effect::RefuseConnections,
            Effect::Certificate(pick(rng, BadCertificate::ALL)),
            Effect::SlowReply(millis(rng)),
            Effect::ReplySize(1 << 20),
            Effect::SizeLimit(SIZE_LIMIT),
            Effect::PartialSuccess(NonZeroU32::MIN.saturating_add(rng.random_range(0..5))),
            Effect::RevokeKey,
        ];
        let mut fault = Fault::new(pick(rng, &effects));
        // Only a fault that makes the sender try again may outlast one request. Any other could
        // swallow the next episode's traffic, whose own fault would then never fire.
        let causes_retries = match fault.effect {
            Effect::Status { status, .. } => is_retryable(provider, status),
            effect => effect == Effect::Reset || effect.is_on_connections(),
        };
        match (causes_retries, rng.random()) {
            (true, true) => fault.lasts = Some(millis(rng)),
            (true, false) => fault.requests = NonZeroU64::new(rng.random_range(1..=3)),
            (false, _) => fault.requests = Some(NonZeroU64::MIN),
        }
        Self {
            fault,
            items: rng.random_range(ITEMS_OVER_LIMIT..300),
            restarts: rng.random_ratio(1, 4),
        }
    }

    fn fewest_items(&self) -> u32 {
        if matches!(self.fault.effect, Effect::SizeLimit(_)) { ITEMS_OVER_LIMIT } else { 1 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_schedule_follows_its_seed_and_every_form_of_it_is_a_valid_scenario() {
        for index in 0..50 {
            let schedule = Schedule::draw(7, index);
            assert_eq!(schedule, Schedule::draw(7, index));
            assert_ne!(schedule, Schedule::draw(8, index));
            for form in schedule.simpler().iter().chain([&schedule]) {
                form.case("chaos/0").unwrap_or_else(|mistakes| panic!("{mistakes}"));
            }
        }
    }
}
