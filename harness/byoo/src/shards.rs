//! Merges the records of a run's shards into one.

use std::collections::HashSet;

use byoo_record::{RunRecord, Shard};

use crate::report::Record;

/// Why some records are not the shards of one run.
#[derive(Debug, thiserror::Error)]
pub enum MergeError {
    #[error("only records of `byoo run` can be merged")]
    NotRuns,
    #[error("these records are not of one run: they differ in their {0}")]
    Differ(&'static str),
    #[error("the case {0} is in two of these records")]
    Repeated(String),
    #[error("the record of shard {0}/{1} is missing, so some cases would go unjudged")]
    Missing(usize, usize),
}

/// The one record, or that of the whole run of which these are the shards.
pub fn merge(mut records: Vec<Record>) -> Result<Record, MergeError> {
    if records.len() == 1 {
        return Ok(records.remove(0));
    }
    let as_run =
        |record| if let Record::Run(run) = record { Ok(run) } else { Err(MergeError::NotRuns) };
    let mut runs = records.into_iter().map(as_run).collect::<Result<Vec<_>, _>>()?;
    runs.sort_by_key(|run| run.shard.map(|shard| shard.number));
    if let Some(Shard { of, .. }) = runs.iter().find_map(|run| run.shard) {
        let is_missing =
            |&number: &usize| !runs.iter().any(|run| run.shard == Some(Shard { number, of }));
        (1..=of).find(is_missing).map_or(Ok(()), |number| Err(MergeError::Missing(number, of)))?;
    }
    let mut runs = runs.into_iter();
    let first = RunRecord { shard: None, ..runs.next().ok_or(MergeError::NotRuns)? };
    let whole = runs.try_fold(first, add)?;
    let mut names = HashSet::new();
    match whole.cases.iter().find(|case| !names.insert(&case.name)) {
        Some(case) => Err(MergeError::Repeated(case.name.clone())),
        None => Ok(Record::Run(whole)),
    }
}

fn add(mut whole: RunRecord, mut part: RunRecord) -> Result<RunRecord, MergeError> {
    let same = [
        ("subject", whole.subject == part.subject),
        ("seed", whole.seed == part.seed),
        ("release of byoo", whole.provenance.byoo_version == part.provenance.byoo_version),
    ];
    if let Some((what, _)) = same.into_iter().find(|(_, is_same)| !is_same) {
        return Err(MergeError::Differ(what));
    }
    whole.provenance.started_at = whole.provenance.started_at.min(part.provenance.started_at);
    whole.isolated &= part.isolated;
    // Shards run side by side.
    whole.seconds = whole.seconds.max(part.seconds);
    whole.not_checked.append(&mut part.not_checked);
    whole.overlay.append(&mut part.overlay);
    whole.cases.append(&mut part.cases);
    Ok(whole)
}
