//! The series that a sidecar makes about itself and its scrapes. They travel with the workload's
//! metrics, but a name alone does not make a series the sidecar's own: it must be of one of its
//! scrape jobs, be on its page, and carry no other workload's identity.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use byoo_compat::pairing::stem;
use byoo_compat::snapshot::OWN_PREFIX;
use byoo_contract::Signal;
use byoo_ledger::{Changes, Destination, Group, ItemOutcome, LedgerSummary, SeriesTracker, clip};
use byoo_mocks::vendors::Record;
use byoo_subject::Config;
use byoo_wire::exposition::{self, Format};
use byoo_wire::otlp::value;
use parking_lot::Mutex;

use crate::traffic::now_nanos;

/// A collector has a few hundred series. Past this many, the rest are unexpected.
const MOST_SERIES: usize = 20_000;
/// What a scraper reports about each target, besides `up`.
const SCRAPE_REPORTS: &str = "scrape_";
/// Where providers keep the name of a scrape job.
const JOB_KEYS: [&str; 3] = ["servicename", "job", "service"];
/// How the keys start that scrapers and exporters add to describe a target, a scope or a bucket.
const ADDED_KEYS: [&str; 12] = [
    "job",
    "instance",
    "service",
    "server",
    "nethost",
    "httpscheme",
    "urlscheme",
    "otelscope",
    "instrumentation",
    "le",
    "quantile",
    "version",
];

/// Labels in the spelling of [`plain`].
type Labels = BTreeSet<(String, String)>;

/// Providers respell names and values, but keep their letters and digits.
fn plain(text: &str) -> String {
    text.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_ascii_lowercase()
}

/// What a sidecar should add to its own series, and where they could come from.
pub struct Scraper {
    /// Each job's name, and whether it gives its targets labels of its own choosing.
    jobs: BTreeMap<String, bool>,
    /// The attributes and resource attributes that it is meant to set.
    added: Labels,
    /// Whether it is meant to remove the job's name.
    is_anonymous: bool,
    /// It reads the `up` of the platform's jobs.
    platform: Option<Arc<dyn SeriesTracker>>,
}

impl Scraper {
    pub fn new(
        config: &Config,
        changes: &Changes,
        platform: Option<Arc<dyn SeriesTracker>>,
    ) -> Self {
        let receivers = config.components("receivers", &["prometheus"]);
        let jobs = receivers.filter_map(|receiver| receiver["config"]["scrape_configs"].as_array());
        let jobs = jobs.flatten().filter_map(|job| {
            let mut groups = job["static_configs"].as_array().into_iter().flatten();
            let has_labels = groups.any(|group| group.get("labels").is_some());
            Some((
                plain(job["job_name"].as_str()?),
                has_labels || job.get("relabel_configs").is_some(),
            ))
        });
        let edits = [&changes.attributes, &changes.resource];
        let added = edits.into_iter().flat_map(|edits| edits.insert.iter().chain(&edits.upsert));
        Self {
            jobs: jobs.collect(),
            added: added.map(|(key, value)| (plain(key), plain(value))).collect(),
            is_anonymous: changes.resource.delete.iter().any(|key| key == "service.name"),
            platform,
        }
    }
}

#[derive(Default)]
pub struct OwnSeries {
    scraper: OnceLock<Scraper>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The time of each scrape of the subject's page that has arrived, in nanoseconds.
    scrapes: BTreeSet<u64>,
    stored: BTreeMap<(String, Labels), Stored>,
    /// The series that have been on the page, by the stem of their name.
    page: BTreeMap<String, BTreeSet<Labels>>,
    /// When the page was last asked for, in nanoseconds. It cannot have a series that is newer.
    page_read_at: u64,
}

struct Stored {
    /// A time by which the series certainly existed.
    existed_by: u64,
    points: u64,
    example: Record,
}

impl OwnSeries {
    /// Until this is called, no series is the subject's own.
    pub fn expect(&self, scraper: Scraper) {
        self.scraper.get_or_init(|| scraper);
    }

    /// Whether the subject scrapes anything that it exports.
    pub fn are_possible(&self) -> bool {
        self.scraper.get().is_some_and(|scraper| !scraper.jobs.is_empty())
    }

    /// How many of the scrapes that have arrived began at or after a time.
    pub fn scrapes_since(&self, unix_nanos: u64) -> usize {
        self.state.lock().scrapes.range(unix_nanos..).count()
    }

    /// Adds the series on the subject's page, which was asked for at `began`.
    pub fn add_page(&self, page: &str, began: u64) {
        let state = &mut *self.state.lock();
        for family in exposition::parse(page, Format::Prometheus).unwrap_or_default() {
            let name = stem(&family.name);
            let series = family.samples.iter().map(|sample| {
                let labels =
                    sample.labels.iter().filter(|(key, _)| !["le", "quantile"].contains(&&**key));
                labels.map(|(key, value)| (plain(key), plain(value))).collect()
            });
            state.page.entry(name).or_default().extend(series);
        }
        state.page_read_at = began;
    }
}

impl State {
    /// Why a stored series is not the subject's own, if it is not.
    fn objection(
        &self,
        scraper: &Scraper,
        name: &str,
        labels: &Labels,
        stored: &Stored,
    ) -> Option<String> {
        let on_page = || self.page.values().flatten().flatten();
        let is_set = |key: &str| scraper.added.iter().any(|added| added.0 == key);
        if let Some((key, _)) = labels.iter().find(|label| {
            is_set(&label.0)
                && !scraper.added.contains(label)
                && !on_page().any(|own| own == *label)
        }) {
            return Some(format!("its `{key}` is not this workload's"));
        }
        let is_report = !name.starts_with(OWN_PREFIX);
        // Only the page says what the collector calls itself.
        if !is_report && self.page.is_empty() && !scraper.jobs.is_empty() {
            return None;
        }
        // Remote write puts the service's namespace before its name.
        let is_job = |value: &String| {
            let own = scraper.added.iter().chain(on_page()).filter(|own| own.0 == JOB_KEYS[0]);
            scraper.jobs.contains_key(value) || own.into_iter().any(|own| value.ends_with(&own.1))
        };
        let mut jobs = labels.iter().filter(|label| JOB_KEYS.contains(&&*label.0)).peekable();
        if (jobs.peek().is_none() && !scraper.is_anonymous)
            || !jobs.clone().all(|job| is_job(&job.1))
        {
            return Some("it is of none of the subject's scrape jobs".into());
        }
        if !is_report && stored.existed_by >= self.page_read_at {
            return None;
        }
        let is_relabelled = jobs.any(|job| scraper.jobs.get(&job.1) == Some(&true));
        let is_known = |key: &String| {
            is_relabelled
                || is_set(key)
                || ADDED_KEYS
                    .iter()
                    .any(|start| key == start || start.len() > 3 && key.starts_with(start))
                || on_page().any(|own| own.0 == *key)
        };
        if let Some((key, _)) = labels.iter().find(|label| !is_known(&label.0)) {
            return Some(format!("the subject gives no series of its own a label `{key}`"));
        }
        // Providers leave out empty labels, and scrapers turn some into the scope.
        let is_same = |own: &Labels| {
            own.iter().all(|label| {
                label.1.is_empty() || label.0.starts_with("otelscope") || labels.contains(label)
            })
        };
        // A histogram's parts are series of their own at some providers.
        let family = name
            .rsplit_once(['_', '.'])
            .filter(|parts| ["bucket", "sum", "count"].contains(&parts.1));
        let names = [Some(name), family.map(|parts| parts.0)].into_iter().flatten();
        let is_on_page = names.filter_map(|name| self.page.get(&stem(name))).flatten().any(is_same);
        (!is_report && !is_on_page).then(|| "it is not on the subject's own page".into())
    }
}

fn labels_of(record: &Record) -> Labels {
    let mut all = record.attributes();
    if let Record::Otlp(item) = record {
        let resource = item.origin.resource.attributes.iter();
        all.extend(
            resource.map(|pair| (&*pair.key, value::to_text(value::of(pair.value.as_ref())))),
        );
    }
    all.iter().map(|(key, value)| (plain(key), plain(value))).collect()
}

impl SeriesTracker for OwnSeries {
    fn claim(&self, at: &Destination, record: &Record) -> bool {
        let (Some(name), Some(scraper)) = (record.metric_name(), self.scraper.get()) else {
            return false;
        };
        if name != "up" && !name.starts_with(OWN_PREFIX) && !name.starts_with(SCRAPE_REPORTS) {
            return false;
        }
        let (key, state) = ((name.into(), labels_of(record)), &mut *self.state.lock());
        if state.stored.len() >= MOST_SERIES && !state.stored.contains_key(&key) {
            return false;
        }
        // Some providers round a time down to its second.
        let existed_by = now_nanos().min((record.unix_seconds() + 1).saturating_mul(1_000_000_000));
        let first = || Stored { existed_by, points: 0, example: record.clone() };
        state.stored.entry(key).or_insert_with(first).points += 1;
        if name.starts_with(OWN_PREFIX) && record.value().is_some() {
            state.scrapes.insert(record.unix_nanos());
        } else if let Some(platform) =
            scraper.platform.as_ref().filter(|_| !name.starts_with(OWN_PREFIX))
        {
            platform.claim(at, record);
        }
        true
    }

    fn is_settled(&self) -> bool {
        true
    }

    fn close(&self, summary: &mut LedgerSummary) {
        let (Some(scraper), state) = (self.scraper.get(), self.state.lock()) else { return };
        let mut groups = BTreeMap::new();
        for ((name, labels), stored) in &state.stored {
            let Some(why) = state.objection(scraper, name, labels, stored) else { continue };
            let group = groups.entry(why).or_insert_with_key(|why| Group {
                last_hop: format!("{name} is named like the subject's own series, but {why}"),
                example: Some(clip(&stored.example.to_json().to_string())),
                ..Group::new(ItemOutcome::Unexpected, Signal::Metrics, "not-its-own")
            });
            group.count += stored.points;
        }
        for group in groups.into_values() {
            summary.add(group);
        }
    }
}
