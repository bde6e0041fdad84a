//! Seeded fault schedules, and shrinking a failing one to a scenario that is worth keeping.

mod schedule;

use byoo_input::Diagnostics;
use byoo_record::{CaseRecord, Verdict};
use byoo_runner::Runner;
use futures::StreamExt;

pub use self::schedule::Schedule;

/// Each try of a shrink is a whole case, so their number is bounded.
const MOST_ROUNDS: usize = 12;

/// The smallest schedule that could be found which still fails as `failed` did.
pub async fn shrink(
    runner: &Runner,
    mut schedule: Schedule,
    failed: &CaseRecord,
) -> Result<Schedule, Diagnostics> {
    let first_failure = failed.open_findings().find(|finding| finding.verdict == Verdict::Fail);
    let Some(outcome) = first_failure.map(|finding| &finding.outcome) else { return Ok(schedule) };
    for _ in 0..MOST_ROUNDS {
        let candidates = schedule.simpler();
        let cases = candidates
            .iter()
            .map(|candidate| candidate.case(&failed.name))
            .collect::<Result<Vec<_>, _>>()?;
        let fails_alike = async |case| {
            runner
                .run_case(case)
                .await
                .record
                .open_findings()
                .any(|finding| finding.outcome == *outcome)
        };
        let tries: Vec<_> = futures::stream::iter(&cases)
            .map(fails_alike)
            .buffered(runner.options().jobs())
            .collect()
            .await;
        match candidates.into_iter().zip(tries).find(|(_, fails)| *fails) {
            Some((simpler, _)) => schedule = simpler,
            None => break,
        }
    }
    Ok(schedule)
}
