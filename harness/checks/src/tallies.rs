//! What the checks that read every request or record have gathered. They see each one as it
//! arrives, so their memory does not grow with the traffic.

use std::collections::BTreeMap;

use byoo_input::Located;
use byoo_mocks::vendors::Record;
use byoo_scenario::Check;
use http::request::Parts;

use crate::attribute::AttributeTally;
use crate::metric::MetricTally;
use crate::never::NeverTally;

/// A tally for each such check, by its position in `expect`.
#[derive(Debug, Default)]
pub struct Tallies {
    pub(crate) attributes: BTreeMap<usize, AttributeTally>,
    pub(crate) metrics: BTreeMap<usize, MetricTally>,
    pub(crate) texts: BTreeMap<usize, NeverTally>,
}

impl Tallies {
    /// Adds a request to `endpoint`.
    pub fn add_request(
        &mut self,
        checks: &[Located<Check>],
        endpoint: &str,
        head: &Parts,
        body: &[u8],
    ) {
        for (position, check) in checks.iter().enumerate() {
            if let Check::Never(check) = &check.value {
                self.texts.entry(position).or_default().add_request(check, endpoint, head, body);
            }
        }
    }

    /// Adds a record that `endpoint` got, and perhaps stored.
    pub fn add_record(
        &mut self,
        checks: &[Located<Check>],
        endpoint: &str,
        record: &Record,
        was_stored: bool,
    ) {
        for (position, check) in checks.iter().enumerate() {
            match &check.value {
                Check::Attribute(check) if was_stored => {
                    self.attributes.entry(position).or_default().add(check, record);
                }
                Check::Metric(check) if was_stored => {
                    self.metrics.entry(position).or_default().add(check, record);
                }
                Check::Never(check) => {
                    self.texts.entry(position).or_default().add_record(check, endpoint, record);
                }
                _ => {}
            }
        }
    }

    /// Whether a `metric` check needs a series that has yet to arrive.
    pub fn await_series(&self, checks: &[Located<Check>]) -> bool {
        checks.iter().enumerate().any(|(position, check)| {
            matches!(&check.value, Check::Metric(check)
                if self.metrics.get(&position).unwrap_or(&MetricTally::default()).awaits_series(check))
        })
    }
}
