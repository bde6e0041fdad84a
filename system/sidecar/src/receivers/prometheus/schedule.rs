//! Keeps one scrape loop running for each of a job's targets, as they come and go.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use http::header::ACCEPT;
use jiff::Timestamp;
use tokio::task::JoinSet;
use tokio::time::{Interval, MissedTickBehavior};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::job::Job;
use super::scraper::Scraper;
use super::target::Target;
use crate::Batch;
use crate::receivers::Intake;

const FORMATS: &str = "application/openmetrics-text;version=1.0.0;escaping=allow-utf-8;q=0.6,\
    text/plain;version=1.0.0;escaping=allow-utf-8;q=0.4,text/plain;version=0.0.4;q=0.3,*/*;q=0.2";

pub(super) async fn run(job: Arc<Job>, intake: Intake) {
    let mut loops = JoinSet::new();
    let mut running: HashMap<Target, DropGuard> = HashMap::new();
    let mut discovered = vec![Vec::new(); job.discoveries.len()];
    let mut refreshes = ticks(job.interval);
    loop {
        refreshes.tick().await;
        for (discovery, known) in job.discoveries.iter().zip(&mut discovered) {
            match discovery.list().await {
                Ok(nodes) => *known = nodes,
                // An API server that is down says nothing about its nodes.
                Err(error) => tracing::warn!(job = job.name, error, "Failed to list nodes"),
            }
        }
        let relabel = |labels: &_| {
            Target::new(&job, Clone::clone(labels)).unwrap_or_else(|error| {
                tracing::warn!(job = job.name, error, "Target skipped");
                None
            })
        };
        let candidates = job.listed.iter().chain(discovered.iter().flatten());
        let targets: HashSet<_> = candidates.filter_map(relabel).collect();
        running.retain(|target, _| targets.contains(target));
        for target in targets {
            running.entry(target).or_insert_with_key(|target| {
                let gone = CancellationToken::new();
                let scraper = Scraper::new(job.clone(), target.clone());
                loops.spawn(scrape_until(gone.clone(), scraper, intake.clone()));
                gone.drop_guard()
            });
        }
        while loops.try_join_next().is_some() {}
    }
}

async fn scrape_until(gone: CancellationToken, mut scraper: Scraper, intake: Intake) {
    let (job, url) = (scraper.job.clone(), scraper.target.url.clone());
    let mut turns = ticks(job.interval);
    while gone.run_until_cancelled(turns.tick()).await.is_some() {
        let (began, unix_ms) = (Instant::now(), Timestamp::now().as_millisecond());
        let answer = job.client.get(url.clone(), job.body_limit, |request| {
            request.timeout(job.timeout).header(ACCEPT, FORMATS).header(
                "X-Prometheus-Scrape-Timeout-Seconds",
                job.timeout.as_secs_f64().to_string(),
            )
        });
        let answer = answer.await;
        // A large page would hold up the OTLP receiver on this thread.
        let converted = tokio::task::spawn_blocking(move || {
            let batch = scraper.convert(&answer, unix_ms, began.elapsed());
            (scraper, batch)
        });
        let Ok((returned, batch)) = converted.await else { return };
        scraper = returned;
        deliver(&intake, &job, batch).await;
    }
    deliver(&intake, &job, scraper.end(Timestamp::now().as_millisecond())).await;
}

async fn deliver(intake: &Intake, job: &Job, batch: Batch) {
    if let Err(error) = intake.push("http", batch).await {
        tracing::warn!(job = job.name, %error, "A scrape was refused by its pipeline");
    }
}

fn ticks(period: Duration) -> Interval {
    let mut interval = tokio::time::interval(period);
    interval.set_missed_tick_behavior(MissedTickBehavior::Delay);
    interval
}
