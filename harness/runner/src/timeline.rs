//! Puts a case's steps and faults on its clock.

use std::time::Instant;

use byoo_checks::History;
use byoo_record::{Event, FaultPeriod};

use crate::testbed::{InjectedFault, Testbed};

/// The timeline shows this many of the requests that faults affected at one endpoint.
const MOST_FAULT_EVENTS: usize = 50;

/// The steps, and an even sample of the requests that faults affected.
pub fn events(testbed: &Testbed) -> Vec<Event> {
    let mut events = testbed.events.clone();
    for endpoint in &testbed.endpoints {
        let (provider, mut faulted) = (endpoint.destination.provider, endpoint.vendor.exchanges());
        faulted.retain(|exchange| exchange.fault.is_some());
        let step = faulted.len().div_ceil(MOST_FAULT_EVENTS).max(1);
        events.extend(faulted.iter().step_by(step).map(|exchange| Event {
            seconds: testbed.ledger.progress().seconds_at(exchange.at),
            label: match exchange.status {
                Some(status) => format!("fault: {provider} answered {status}"),
                None => format!("fault: {provider} gave no reply"),
            },
        }));
    }
    events.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    events
}

/// Each fault that has fired.
pub fn faults(testbed: &Testbed) -> Vec<FaultPeriod> {
    let (progress, now) = (testbed.ledger.progress(), Instant::now());
    let period = |InjectedFault { handle, label, .. }: &InjectedFault| {
        Some(FaultPeriod {
            from_seconds: progress.seconds_at(handle.started_at()?),
            to_seconds: progress.seconds_at(handle.ends_at().unwrap_or(now).min(now)),
            label: label.clone(),
        })
    };
    testbed.faults.iter().filter_map(period).collect()
}

/// Lengthens every time on the timeline of a case that ran in scaled time.
pub fn put_in_production_time(history: &mut History) {
    let History { timeline, events, faults, readings, time_scale, .. } = history;
    let times = (timeline.iter_mut().map(|moment| &mut moment.seconds))
        .chain(events.iter_mut().map(|event| &mut event.seconds))
        .chain(readings.iter_mut().map(|reading| &mut reading.seconds))
        .chain(
            faults.iter_mut().flat_map(|fault| [&mut fault.from_seconds, &mut fault.to_seconds]),
        );
    for seconds in times {
        *seconds *= f64::from(time_scale.factor());
    }
}
