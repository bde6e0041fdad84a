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
use std::sync::Arc;
use std::time::Duration;

use crate::config::{ConfigError, Node};
use job::{Job, read_each};

/// How long Prometheus lets discovery settle before its first scrape.
const DISCOVERY_DELAY: Duration = Duration::from_secs(5);

pub(crate) struct Prometheus {
    jobs: Vec<Arc<Job>>,
    delay: Duration,
}

impl Prometheus {
    pub fn new(mut settings: Node) -> Result<Self, ConfigError> {
        let at_once: bool = settings.take_as("discovery_reload_on_startup")?;
        let jobs = read_jobs(settings.take("config").unwrap_or_default());
        let jobs = jobs.map_err(|error| error.within("config"))?;
        settings.finish()?;
        Ok(Self { jobs, delay: if at_once { Duration::ZERO } else { DISCOVERY_DELAY } })
    }

    /// Scrapes until the future is dropped.
    pub async fn run(self, deliver: impl schedule::Deliver) {
        tokio::time::sleep(self.delay).await;
        let jobs = self.jobs.into_iter().map(|job| schedule::run(job, deliver.clone()));
        futures::future::join_all(jobs).await;
    }
}

fn read_jobs(mut config: Node) -> Result<Vec<Arc<Job>>, ConfigError> {
    let defaults = config.take_as("global")?;
    let jobs =
        read_each(&mut config, "scrape_configs", |it| Job::read(it, defaults).map(Arc::new))?;
    config.finish()?;
    let names: HashSet<_> = jobs.iter().map(|job| &job.name).collect();
    ConfigError::unless(!jobs.is_empty(), "scrape_configs", "must have a job")?;
    ConfigError::unless(names.len() == jobs.len(), "scrape_configs", "two jobs have one name")?;
    Ok(jobs)
}
