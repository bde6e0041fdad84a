//! The `prometheus` receiver: it finds targets, scrapes them, and turns their pages into OTLP.

mod cache;
mod http;
mod job;
mod nodes;
mod points;
mod relabel;
mod request;
mod schedule;
mod scraper;
mod series;
mod target;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use byoo_contract::Signal;
use futures::FutureExt;
use futures::future::{BoxFuture, join_all};
use job::{Job, read_each};
use tokio_util::sync::CancellationToken;

use super::{Intake, Receiver};
use crate::config::{ConfigError, Node};

/// How long Prometheus lets discovery settle before its first scrape.
const DISCOVERY_DELAY: Duration = Duration::from_secs(5);

struct Prometheus {
    jobs: Vec<Arc<Job>>,
    delay: Duration,
}

pub(super) fn build(settings: &Node) -> Result<Box<dyn Receiver>, ConfigError> {
    Ok(Box::new(Prometheus::new(settings.clone())?))
}

impl Prometheus {
    fn new(mut settings: Node) -> Result<Self, ConfigError> {
        let at_once: bool = settings.take_as("discovery_reload_on_startup")?;
        let jobs = read_jobs(settings.take("config").unwrap_or_default());
        let jobs = jobs.map_err(|error| error.within("config"))?;
        settings.finish()?;
        Ok(Self { jobs, delay: if at_once { Duration::ZERO } else { DISCOVERY_DELAY } })
    }

    /// Scrapes until the future is dropped.
    async fn run(self, intake: Intake) {
        tokio::time::sleep(self.delay).await;
        join_all(self.jobs.into_iter().map(|job| schedule::run(job, intake.clone()))).await;
    }
}

impl Receiver for Prometheus {
    fn start(
        self: Box<Self>,
        intake: Intake,
        stop: CancellationToken,
    ) -> io::Result<BoxFuture<'static, ()>> {
        if !intake.takes(Signal::Metrics)
            || intake.takes(Signal::Logs)
            || intake.takes(Signal::Traces)
        {
            return Err(io::Error::other("the prometheus receiver gives only metrics"));
        }
        Ok(Box::pin(stop.run_until_cancelled_owned(self.run(intake)).map(drop)))
    }
}

fn read_jobs(mut config: Node) -> Result<Vec<Arc<Job>>, ConfigError> {
    let defaults = config.take_as("global")?;
    let jobs =
        read_each(&mut config, "scrape_configs", |job| Job::read(job, defaults).map(Arc::new))?;
    config.finish()?;
    let names: HashSet<_> = jobs.iter().map(|job| &job.name).collect();
    ConfigError::unless(!jobs.is_empty(), "scrape_configs", "must have a job")?;
    ConfigError::unless(names.len() == jobs.len(), "scrape_configs", "two jobs have one name")?;
    Ok(jobs)
}
