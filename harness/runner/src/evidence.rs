//! Saves the evidence of a case, for `--keep`.

use std::io;
use std::path::{Component, Path, PathBuf};

use byoo_checks::History;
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
    let requests = history.endpoints.iter().flat_map(|endpoint| {
        let name = &endpoint.destination.name;
        endpoint.exchanges.iter().map(move |exchange| format!("{name}: {exchange:?}\n"))
    });
    let config = history.pod.as_ref().map(|pod| &pod.overlay.config);
    std::fs::create_dir_all(folder)?;
    let files = [
        ("config.yaml", serde_saphyr::to_string(&config).map_err(io::Error::other)?),
        ("subject.log", history.log().into()),
        ("stored.jsonl", stored.collect()),
        ("requests.txt", requests.collect()),
    ];
    let write = |(name, text): &(_, String)| {
        std::fs::write(folder.join(name), history.secrets.redact(text))
    };
    files.iter().try_for_each(write)
}
