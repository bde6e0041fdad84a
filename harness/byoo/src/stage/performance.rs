//! What is left of a case once it has been played.

use std::io;
use std::path::{Component, Path, PathBuf};

use byoo_record::{CaseRecord, Finding, Outcome, Verdict};
use byoo_subject::Secrets;

use crate::checks::History;

/// A case's record, with the evidence behind it.
#[derive(Debug, Default)]
pub struct Performance {
    /// What reports show.
    pub record: CaseRecord,
    /// What the checks saw.
    pub history: History,
    /// The config that the subject ran.
    pub config: Option<serde_json::Value>,
    /// The credentials that the evidence may hold.
    pub secrets: Secrets,
}

impl Performance {
    /// A case of which only this is known.
    pub fn of_only(finding: Finding) -> Self {
        Self {
            record: CaseRecord { findings: vec![finding], ..CaseRecord::default() },
            ..Self::default()
        }
    }

    /// If the case did not pass, writes its evidence below `root`, without secrets.
    pub fn keep_in(&mut self, root: &Path) {
        if self.record.verdict == Verdict::Pass {
            return;
        }
        let parts = Path::new(&self.record.name).components();
        let folder =
            root.join(parts.filter(|it| matches!(it, Component::Normal(_))).collect::<PathBuf>());
        match self.write_evidence(&folder) {
            Ok(()) => self.record.kept = Some(folder.display().to_string()),
            Err(error) => {
                let message = format!("cannot keep the evidence in {}: {error}", folder.display());
                self.record.findings.push(Finding::new(Outcome::CouldNotKeep, message));
            }
        }
    }

    fn write_evidence(&self, folder: &Path) -> io::Result<()> {
        let stored = self.history.kept.records.iter().map(|(address, record)| {
            serde_json::json!({ "endpoint": address.name, "record": record.to_json() }).to_string()
                + "\n"
        });
        let requests = self.history.exchanges.iter().flat_map(|(address, exchanges)| {
            exchanges.iter().map(|exchange| format!("{}: {exchange:?}\n", address.name))
        });
        std::fs::create_dir_all(folder)?;
        let files = [
            ("config.yaml", serde_saphyr::to_string(&self.config).map_err(io::Error::other)?),
            ("subject.log", self.history.log.clone()),
            ("stored.jsonl", stored.collect()),
            ("requests.txt", requests.collect()),
        ];
        files.iter().try_for_each(|(name, text)| {
            std::fs::write(folder.join(name), self.secrets.redact(text))
        })
    }
}
