//! Turns a scenario's `send` block into the items of each signal.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use byoo_input::Span;
use byoo_mocks::workloads::{
    Combined, Generated, Recorded, Traffic, serve_requests, shift_to, stream_sessions,
};
use byoo_scenario::step::{ClusterEvent, Step};
use byoo_scenario::{Plan, Recording, recording};
use byoo_wire::otlp::Item;
use byoo_wire::otlp::value::{attribute, text};

use crate::error::CaseError;

/// The items of one signal.
pub struct SignalTraffic {
    pub items: Arc<dyn Traffic>,
    /// How many the workload sends by itself. Steps send the rest.
    pub initial: u32,
}

/// The traffic of each attached signal.
pub fn of_case(plan: &Plan) -> Result<Vec<SignalTraffic>, CaseError> {
    let Plan { case, seed, timing, .. } = plan;
    // In scaled time, items' times must still not run ahead of the vendors' clock.
    let (seed, fastest) =
        (*seed, NonZeroU32::new(timing.fastest().factor()).unwrap_or(NonZeroU32::MIN));
    let sending = &case.scenario.workload.send;
    let signals = case.cells().map(|cell| cell.1);
    let now = now_seconds();
    let file = case.file(sending.file.as_ref());
    let Recording { items: samples, lines } = file.map(recording).transpose()?.unwrap_or_default();
    let samples = shift_to(now, samples);
    if sending.counts().next().is_some() {
        let of_signal = |signal| {
            let initial = sending.amounts().of(signal);
            let count = case.scenario.generated(signal);
            let kinds =
                if count == 0 { byoo_mocks::workloads::Kinds::Typical } else { sending.kinds() };
            let body_bytes = sending.body_size.as_ref().map(|size| size.0 as usize);
            let traffic =
                Generated::new(signal, count, &kinds, seed, now)?.with_body_bytes(body_bytes);
            let traffic = traffic
                .paced(sending.soak().and(sending.rate).map(|rate| rate.saturating_mul(fastest)));
            let own = Recorded::numbered_from(count, signal, &samples, &lines);
            Ok(match own.count() - count {
                0 => SignalTraffic { items: Arc::new(traffic), initial },
                more => SignalTraffic {
                    items: Arc::new(Combined::new(traffic, own)),
                    initial: initial + more,
                },
            })
        };
        return signals.map(of_signal).collect();
    }
    let mut items = match (file, &sending.sessions) {
        (Some(_), _) => samples,
        (_, Some(sessions)) => stream_sessions(sessions.value, seed)?,
        _ => serve_requests(sending.requests_served().unwrap_or(0), seed)?,
    };
    let initial = items.len();
    for step in &case.scenario.steps {
        if let Step::Cluster(ClusterEvent::Burst(requests)) = step.value {
            items.extend(burst(requests, burst_seed(seed, step.span))?);
        }
    }
    let of_signal = |signal| SignalTraffic {
        initial: items[..initial].iter().filter(|item| item.signal() == signal).count() as u32,
        items: Arc::new(Recorded::numbered_from(0, signal, &items, &lines)),
    };
    Ok(signals.map(of_signal).collect())
}

/// The present, which the newest item's time must not pass.
pub fn now_seconds() -> u64 {
    now_nanos() / 1_000_000_000
}

pub fn now_nanos() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as u64
}

/// The seed of the burst that the step at `span` asks for.
pub fn burst_seed(case_seed: u64, span: Span) -> u64 {
    case_seed ^ span.end as u64
}

/// The telemetry of a burst. Its metrics count from zero, so they are series of their own.
pub fn burst(requests: u32, seed: u64) -> Result<Vec<Item>, CaseError> {
    let mut items = serve_requests(requests, seed)?;
    for item in &mut items {
        item.attributes_mut().push(attribute("burst", text(format!("{seed:x}"))));
    }
    Ok(items)
}
