//! One entry of `scrape_configs`.

use std::collections::BTreeMap;
use std::time::Duration;

use byoo_contract::Period;
use serde::Deserialize;

use super::http::{Client, HttpSettings};
use super::nodes::NodeDiscovery;
use super::relabel::{Labels, Rule};
use crate::config::{ConfigError, Node};

/// Limit: a scraped page, decompressed, unless `body_size_limit` is set. Past it: `up` is 0.
const DEFAULT_BODY_LIMIT: usize = 128 << 20;
/// Limit: samples kept from a page, unless `sample_limit` is set. Past it: `up` is 0.
const DEFAULT_SAMPLE_LIMIT: usize = 1_000_000;

/// The `global` section: what a job has unless it says otherwise.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Defaults {
    scrape_interval: Option<Period>,
    scrape_timeout: Option<Period>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Scheme {
    #[default]
    Http,
    Https,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct StaticGroup {
    targets: Vec<String>,
    labels: Labels,
}

pub(super) struct Job {
    pub name: String,
    pub interval: Duration,
    pub timeout: Duration,
    pub scheme: &'static str,
    pub path: String,
    pub params: BTreeMap<String, Vec<String>>,
    /// The labels of each listed target, before relabelling.
    pub listed: Vec<Labels>,
    pub discoveries: Vec<NodeDiscovery>,
    pub target_rules: Vec<Rule>,
    pub series_rules: Vec<Rule>,
    pub honor_labels: bool,
    pub honor_timestamps: bool,
    pub body_limit: usize,
    pub sample_limit: usize,
    pub client: Client,
}

impl Job {
    pub fn read(mut node: Node, defaults: Defaults) -> Result<Self, ConfigError> {
        let name: String = node.take_as("job_name")?;
        ConfigError::unless(!name.is_empty(), "job_name", "must be set")?;
        let (interval, timeout) = timing(&mut node, defaults)?;
        let groups: Vec<StaticGroup> = node.take_as("static_configs")?;
        let sample_limit = node.take_as("sample_limit")?;
        let job = Self {
            name,
            interval,
            timeout,
            scheme: match node.take_as("scheme")? {
                Scheme::Http => "http",
                Scheme::Https => "https",
            },
            path: node.take_as::<Option<_>>("metrics_path")?.unwrap_or_else(|| "/metrics".into()),
            params: node.take_as("params")?,
            listed: groups.iter().flat_map(StaticGroup::members).collect(),
            discoveries: read_each(&mut node, "kubernetes_sd_configs", NodeDiscovery::read)?,
            target_rules: read_each(&mut node, "relabel_configs", |entry| rule(&entry))?,
            series_rules: read_each(&mut node, "metric_relabel_configs", |entry| rule(&entry))?,
            honor_labels: node.take_as("honor_labels")?,
            honor_timestamps: node.take_as::<Option<_>>("honor_timestamps")?.unwrap_or(true),
            body_limit: body_limit(&node.take_as::<String>("body_size_limit")?)?,
            sample_limit: if sample_limit == 0 { DEFAULT_SAMPLE_LIMIT } else { sample_limit },
            client: HttpSettings::take(&mut node)?.client()?,
        };
        node.finish().map(|()| job)
    }
}

impl StaticGroup {
    fn members(&self) -> impl Iterator<Item = Labels> {
        self.targets.iter().map(|address| {
            self.labels
                .clone()
                .into_iter()
                .chain([("__address__".into(), address.clone())])
                .collect()
        })
    }
}

/// Takes the list under `key` out of `node`, and reads each of its entries.
pub(super) fn read_each<T>(
    node: &mut Node,
    key: &str,
    read: impl Fn(Node) -> Result<T, ConfigError>,
) -> Result<Vec<T>, ConfigError> {
    let entries = match node.take(key).unwrap_or_default() {
        Node::Null => Vec::new(),
        Node::List(entries) => entries,
        _ => return Err(ConfigError::at(key, "expected a list")),
    };
    let read = |(index, entry)| read(entry).map_err(|error| error.within(index).within(key));
    entries.into_iter().enumerate().map(read).collect()
}

fn rule(node: &Node) -> Result<Rule, ConfigError> {
    let rule: Rule = node.read()?;
    rule.check().map(|()| rule)
}

fn timing(node: &mut Node, defaults: Defaults) -> Result<(Duration, Duration), ConfigError> {
    let given =
        |period: Option<Period>| period.map(|length| length.0).filter(|length| !length.is_zero());
    let interval = given(node.take_as("scrape_interval")?).or(given(defaults.scrape_interval));
    let interval = interval.unwrap_or(Duration::from_mins(1));
    let usual = given(defaults.scrape_timeout).unwrap_or(Duration::from_secs(10)).min(interval);
    let timeout = given(node.take_as("scrape_timeout")?).unwrap_or(usual);
    ConfigError::unless(timeout <= interval, "scrape_timeout", "is longer than scrape_interval")?;
    Ok((interval, timeout))
}

/// Reads a size such as `10MB`. In Prometheus, that is 10 MiB too.
fn body_limit(text: &str) -> Result<usize, ConfigError> {
    let number = text.trim_end_matches(char::is_alphabetic);
    let shift = match &text[number.len()..] {
        "" | "B" => Some(0),
        "KB" | "KiB" => Some(10),
        "MB" | "MiB" => Some(20),
        "GB" | "GiB" => Some(30),
        _ => None,
    };
    let number = if text.is_empty() { Some(0) } else { number.parse::<usize>().ok() };
    match number.zip(shift).and_then(|(number, shift)| number.checked_mul(1 << shift)) {
        Some(0) => Ok(DEFAULT_BODY_LIMIT),
        Some(bytes) => Ok(bytes),
        None => Err(ConfigError::at("body_size_limit", "expected a size such as `10MB`")),
    }
}
