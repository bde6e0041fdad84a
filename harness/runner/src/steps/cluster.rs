//! The `cluster` step.

use byoo_contract::Signal;
use byoo_input::Span;
use byoo_ledger::SeriesTracker;
use byoo_mocks::cluster::{Cluster, Demand};
use byoo_scenario::Amounts;
use byoo_scenario::step::ClusterEvent;

use crate::error::CaseError;
use crate::platform::Platform;
use crate::testbed::Testbed;
use crate::{traffic, wait};

pub async fn execute(
    event: ClusterEvent,
    step: Span,
    testbed: &mut Testbed<'_>,
) -> Result<(), CaseError> {
    testbed.workload()?.finish().await;
    // What has not arrived by then is lost, and the ledger will say so.
    let is_settled = |platform: &Platform| platform.tracker.is_settled();
    wait::until(testbed, |now| now.platform.as_ref().is_none_or(is_settled)).await;
    testbed.mark(format!("cluster: {event:?}"));
    let (Some(platform), Some(workload)) = (&mut testbed.platform, &mut testbed.workload) else {
        return Err(CaseError::NoWorkload);
    };
    match event {
        ClusterEvent::Burst(requests) => {
            let seed = traffic::burst_seed(testbed.plan.seed, step);
            platform.change(|cluster| cluster.advance(&Demand::new(requests, 0, seed)));
            let items = traffic::burst(requests, seed)?;
            let count =
                |signal| Some(items.iter().filter(|item| item.signal() == signal).count() as u32);
            let [logs, spans, points] = [Signal::Logs, Signal::Traces, Signal::Metrics].map(count);
            workload.add(Amounts { logs, spans, points, items: None });
            workload.finish().await;
        }
        ClusterEvent::RestartContainer => platform.change(Cluster::restart_container),
        ClusterEvent::ScaleDown => platform.change(Cluster::scale_down)?,
        ClusterEvent::Store(condition) => testbed.store.set_condition(condition),
    }
    platform.publish().await
}
