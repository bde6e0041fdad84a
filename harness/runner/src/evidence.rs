//! Saves the evidence of a case, for `--keep`.

use std::io;
use std::path::{Component, Path, PathBuf};

use byoo_checks::History;
use byoo_mocks::vendors::Exchange;
use byoo_record::report::document::inert;
use byoo_record::{CaseRecord, Finding, Outcome};

/// Writes the evidence below `root`, without secrets, and says in `record` where it is.
pub fn keep(root: &Path, history: &History, record: &mut CaseRecord) {
    let parts = Path::new(&record.name).components();
    let relative: PathBuf = parts.filter(|part| matches!(part, Component::Normal(_))).collect();
    let folder = root.join(relative);
    match write(&folder, history) {
        Ok(()) => record.kept = Some(folder.display().to_string()),
        Err(error) => {
            let message = format!("cannot keep the evidence in {}: {error}", folder.display());
            record.findings.push(Finding::new(Outcome::CouldNotKeep, message));
        }
    }
}

fn write(folder: &Path, history: &History) -> io::Result<()> {
    let stored = history.stored.records.iter().map(|(endpoint, record)| {
        format!(
            "{}\n",
            serde_json::json!({ "endpoint": endpoint.name, "record": record.to_json() })
        )
    });
    let config = history.pod.as_ref().map(|pod| &pod.overlay.config);
    std::fs::create_dir_all(folder)?;
    let files = [
        ("config.yaml", serde_saphyr::to_string(&config).map_err(io::Error::other)?),
        ("subject.log", history.log().into()),
        ("stored.jsonl", stored.collect()),
        ("requests.txt", requests(history)),
    ];
    let write = |(name, text): &(_, String)| {
        std::fs::write(folder.join(name), history.secrets.redact(text))
    };
    files.iter().try_for_each(write)
}

/// A line for each request to a vendor, in order, with its time since the first.
fn requests(history: &History) -> String {
    let mut all: Vec<_> = (history.endpoints.iter())
        .flat_map(|log| log.exchanges.iter().map(|exchange| (&log.destination.name, exchange)))
        .collect();
    all.sort_by_key(|(_, exchange)| exchange.at);
    let line = |(endpoint, exchange): &(_, &Exchange)| {
        let seconds = exchange.at.duration_since(all[0].1.at).as_secs_f64();
        format!("{seconds:8.3} s  {endpoint}  {}\n", inert(&describe(exchange)))
    };
    all.iter().map(line).collect()
}

fn describe(exchange: &Exchange) -> String {
    let Exchange { request, status, items, stored, bytes, plain_bytes, .. } = exchange;
    let reply = status.map_or("no reply".into(), |status| status.to_string());
    let head = request.as_ref().map_or("a connection, with no request".into(), |request| {
        format!(
            "{request} -> {reply}; {stored} of {items} items stored; {bytes} bytes, \
             {plain_bytes} decompressed"
        )
    });
    let notes = [
        exchange.refusal.as_ref().map(|refusal| format!("; refused: {}", refusal.reason)),
        exchange.retry_after.map(|wait| format!("; retry after {wait:?}")),
        exchange.fault.map(|_| "; by an injected fault".into()),
    ];
    notes.into_iter().flatten().fold(head, |line, note| line + &note)
}
