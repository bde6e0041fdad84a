//! Turns each answer of one target, or its failure to answer, into a batch.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use byoo_wire::exposition::{Family, Format, Kind, ParseError, Sample, scan};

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
        let mut page = series.turn_page();
        let admit =
            |family: &mut Family, sample| series.admit(&mut page, family, sample, target, policy);
        let mut failure = read(answer, admit).err();
        let counts = if failure.is_some() { [0, 0] } else { [page.scraped, page.kept.len()] };
        if counts[1] > job.sample_limit {
            failure = Some(ScrapeError::SampleLimit(job.sample_limit));
        }
        if let Some(error) = &failure {
            let instance = target.labels.get("instance");
            tracing::warn!(job = job.name, instance, %error, "Failed to scrape Prometheus endpoint");
            page = series.turn_page();
        }

        let [scraped, relabelled] = counts.map(|count| count as f64);
        let up = f64::from(failure.is_none());
        let values = [up, took.as_secs_f64(), scraped, relabelled, page.added as f64];
        let mut reported = report.turn_page();
        for ((name, unit, help), value) in REPORT.into_iter().zip(values) {
            let (name, unit, help) = (Cow::from(name), unit.into(), help.into());
            let sample = Sample { name: name.clone(), value, ..Sample::default() };
            let family = Family { name, kind: Kind::Gauge, help, unit, samples: Vec::new() };
            report.admit(&mut reported, &family, sample, target, Policy::default());
        }
        let mut readings = series.readings(&page.kept, unix_ms);
        readings.extend(report.readings(&reported.kept, unix_ms));
        let batch = encode(readings);
        series.sweep();
        batch
    }

    /// The batch that ends every series of a target that is gone, `up` included.
    pub fn end(mut self, unix_ms: i64) -> Batch {
        let mut readings = Vec::new();
        for cache in [&mut self.series, &mut self.report] {
            cache.turn_page();
            readings.extend(cache.readings(&[], unix_ms));
        }
        encode(readings)
    }
}

fn read<'a>(
    answer: &'a Result<Page, FetchError>,
    each: impl FnMut(&mut Family<'a>, Sample<'a>),
) -> Result<(), ScrapeError<'a>> {
    let page = answer.as_ref().map_err(ScrapeError::Fetch)?;
    let text = str::from_utf8(&page.body).map_err(|_| ScrapeError::NotText)?;
    scan(text, Format::from_content_type(&page.content_type), each)
        .map(drop)
        .map_err(ScrapeError::Parse)
}
