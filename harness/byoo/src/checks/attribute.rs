//! The `attribute` check.

use byoo_contract::Signal;
use byoo_ledger::StoredRecords;
use byoo_mocks::vendors::Record;
use byoo_record::{Finding, Outcome};
use schemars::JsonSchema;
use serde::Deserialize;

use super::matched_nothing;

/// An attribute of every stored record: a tag, label, field or property, as the vendor calls it.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Attribute {
    /// Its key. With nothing else, it only has to be there.
    key: String,
    /// Its value, as text.
    equals: Option<String>,
    /// No record has it.
    #[serde(default)]
    absent: bool,
    /// Looks only at this signal.
    signal: Option<Signal>,
    /// Looks only at the metric of this name, as the vendor stores it.
    metric: Option<String>,
}

impl Attribute {
    fn selects(&self, record: &Record) -> bool {
        !record.is_bookkeeping()
            && self.signal.is_none_or(|signal| record.signal() == signal)
            && self.metric.as_deref().is_none_or(|name| record.metric_name() == Some(name))
    }

    fn holds(&self, record: &Record) -> bool {
        let value = record.attribute(&self.key);
        value.is_none() == self.absent
            && self.equals.as_deref().is_none_or(|it| value.as_deref() == Some(it))
    }

    pub fn judge(&self, kept: &StoredRecords) -> Vec<Finding> {
        let records: Vec<_> =
            kept.records.iter().map(|it| &it.1).filter(|it| self.selects(it)).collect();
        if records.is_empty() {
            return matched_nothing("no such record was stored");
        }
        let wrong: Vec<_> = records.iter().filter(|record| !self.holds(record)).collect();
        let Some(first) = wrong.first() else { return Vec::new() };
        let found =
            first.attribute(&self.key).map_or("absent".into(), |value| format!("`{value}`"));
        let message = format!(
            "`{}` is wrong in {} of {} records; in the first it is {found}",
            self.key,
            wrong.len(),
            records.len()
        );
        vec![Finding { field: Some(self.key.clone()), ..Finding::new(Outcome::Attribute, message) }]
    }
}
