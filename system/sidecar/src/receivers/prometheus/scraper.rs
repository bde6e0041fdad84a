//! Turns each answer of one target, or its failure to answer, into a batch.

use std::sync::Arc;
use std::time::Duration;

use byoo_wire::exposition::{Family, Format, Kind, ParseError, Sample, parse};

use super::cache::{Cache, Policy};
use super::http::{FetchError, Page};
use super::job::Job;
use super::request::encode;
use super::target::Target;
use crate::Batch;

/// The name, unit and description of each series that reports on a scrape.
const REPORT: [(&str, &str, &str); 5] = [
    ("up", "", "The scraping was successful"),
    ("scrape_duration_seconds", "seconds", "Duration of the scrape"),
    ("scrape_samples_scraped", "", "The number of samples the target exposed"),
    (
        "scrape_samples_post_metric_relabeling",
        "",
        "The number of samples remaining after metric relabeling was applied",
    ),
    ("scrape_series_added", "", "The approximate number of new series in this scrape"),
];

#[derive(Debug, thiserror::Error)]
enum ScrapeError<'a> {
    #[error("{0}")]
    Fetch(&'a FetchError),
    #[error("the page is not UTF-8")]
    NotText,
    #[error(transparent)]
    Parse(ParseError),
    #[error("more than {0} samples")]
    SampleLimit(usize),
}

pub(super) struct Scraper {
    pub job: Arc<Job>,
    pub target: Target,
    series: Cache,
    report: Cache,
}

impl Scraper {
    pub fn new(job: Arc<Job>, target: Target) -> Self {
        Self { job, target, series: Cache::default(), report: Cache::default() }
    }

    /// The batch for a scrape that began at `unix_ms`. A failure gives `up` = 0, ends every series
    /// and keeps nothing of the page.
    pub fn convert(
        &mut self,
        answer: &Result<Page, FetchError>,
        unix_ms: i64,
        took: Duration,
    ) -> Batch {
        let Self { job, target, series, report } = self;
        let policy = Policy {
            rules: &job.series_rules,
            honor_labels: job.honor_labels,
            honor_timestamps: job.honor_timestamps,
        };
        let (families, mut failure) = match read(answer) {
            Ok(families) => (families, None),
            Err(error) => (Vec::new(), Some(error)),
        };
        let mut kept = series.admit(&families, target, policy);
        let counts = [families.iter().map(|it| it.samples.len()).sum(), kept.samples.len()];
        if kept.samples.len() > job.sample_limit {
            failure = Some(ScrapeError::SampleLimit(job.sample_limit));
            kept = series.admit(&[], target, policy);
        }
        if let Some(error) = &failure {
            let instance = target.labels.get("instance");
            tracing::warn!(job = job.name, instance, %error, "Failed to scrape Prometheus endpoint");
        }

        let [scraped, relabelled] = counts.map(|it| it as f64);
        let up = f64::from(failure.is_none());
        let summary = report_page([up, took.as_secs_f64(), scraped, relabelled, kept.added as f64]);
        let reported = report.admit(&summary, target, Policy::default());
        let mut readings = series.readings(&kept, policy, unix_ms);
        readings.extend(report.readings(&reported, Policy::default(), unix_ms));
        let batch = encode(readings);
        series.sweep();
        batch
    }

    /// The batch that ends every series of a target that is gone, `up` included.
    pub fn end(mut self, unix_ms: i64) -> Batch {
        let mut readings = Vec::new();
        for cache in [&mut self.series, &mut self.report] {
            let nothing = cache.admit(&[], &self.target, Policy::default());
            readings.extend(cache.readings(&nothing, Policy::default(), unix_ms));
        }
        encode(readings)
    }
}

fn read(answer: &Result<Page, FetchError>) -> Result<Vec<Family<'_>>, ScrapeError<'_>> {
    let page = answer.as_ref().map_err(ScrapeError::Fetch)?;
    let text = str::from_utf8(&page.body).map_err(|_| ScrapeError::NotText)?;
    parse(text, Format::from_content_type(&page.content_type)).map_err(ScrapeError::Parse)
}

fn report_page(values: [f64; 5]) -> Vec<Family<'static>> {
    let family =
        |((name, unit, help), value): ((&'static str, &'static str, &'static str), f64)| Family {
            name: name.into(),
            kind: Kind::Gauge,
            help: help.into(),
            unit: unit.into(),
            samples: vec![Sample { name: name.into(), value, ..Sample::default() }],
        };
    REPORT.into_iter().zip(values).map(family).collect()
}
