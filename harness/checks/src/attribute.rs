//! The `attribute` check.

use byoo_ledger::StoredRecords;
use byoo_mocks::vendors::Record;
use byoo_record::{Finding, Outcome};
use byoo_scenario::check::Attribute;

fn selects(check: &Attribute, record: &Record) -> bool {
    !record.is_bookkeeping()
        && check.signal.is_none_or(|signal| record.signal() == signal)
        && check.metric.as_deref().is_none_or(|name| record.metric_name() == Some(name))
}

fn holds(check: &Attribute, record: &Record) -> bool {
    let value = record.attribute(&check.key);
    value.is_none() == check.absent
        && check.equals.as_deref().is_none_or(|it| value.as_deref() == Some(it))
}

pub fn judge(check: &Attribute, kept: &StoredRecords) -> Vec<Finding> {
    let records: Vec<_> =
        kept.records.iter().map(|it| &it.1).filter(|it| selects(check, it)).collect();
    if records.is_empty() {
        return vec![Finding::matched_nothing("no such record was stored")];
    }
    let wrong: Vec<_> = records.iter().filter(|record| !holds(check, record)).collect();
    let Some(first) = wrong.first() else { return Vec::new() };
    let found = first.attribute(&check.key).map_or("absent".into(), |value| format!("`{value}`"));
    let message = format!(
        "`{}` is wrong in {} of {} records; in the first it is {found}",
        check.key,
        wrong.len(),
        records.len()
    );
    vec![Finding { field: Some(check.key.clone()), ..Finding::new(Outcome::Attribute, message) }]
}
