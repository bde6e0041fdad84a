//! Ties an approval to the items that it was given for.

use std::path::Path;
use std::sync::Arc;

use byoo_contract::Signal;
use byoo_input::{Diagnostic, Diagnostics, Source};
use byoo_ledger::comparison::checksum;
use byoo_mocks::workloads::{Generated, Traffic};
use byoo_wire::otlp::encode_items;

use crate::case::{Case, REFERENCE_LIMIT};
use crate::expected::Expected;
use crate::own_config::Approved;

/// This many items of a signal have every kind in them.
const CHECKED_ITEMS: u32 = 200;
const ANY_TIME: u64 = 1_700_000_000;

impl Approved {
    /// Reads the file at `path`, which need not exist yet.
    pub fn read(path: &Path) -> Result<Self, Diagnostics> {
        let name = path.display().to_string();
        if !path.exists() {
            return Ok(Self::Unwritten(name));
        }
        Ok(Self::In(name, Arc::new(Expected::parse(&Source::read(path, REFERENCE_LIMIT)?)?)))
    }
}

impl Case {
    /// An approval of nothing yet, for the items that the case sends with this seed.
    pub fn blank_approval(&self, seed: u64) -> Expected {
        let sending = &self.scenario.workload.send;
        let mut described = vec![format!(
            "{:?}",
            (sending.requests_served(), sending.sessions.as_deref(), sending.body_size.as_deref())
        )];
        for &signal in Signal::ALL {
            let count = self.scenario.generated(signal);
            let Ok(traffic) = Generated::new(signal, count, &sending.kinds(), seed, ANY_TIME)
            else {
                continue;
            };
            let items = (0..count.min(CHECKED_ITEMS)).map(|id| traffic.item(id));
            described.push(format!("{count} {}", checksum(encode_items(signal, items))));
        }
        let samples =
            self.file(sending.file.as_ref()).filter(|_| self.scenario.workload.command.is_none());
        Expected {
            seed,
            traffic: format!("{:016x}", checksum(described.join(" "))),
            samples: samples.map(|file| format!("{:016x}", checksum(file.text().trim_end()))),
            ..Expected::default()
        }
    }

    /// Refuses an approval that was given for other items, since no result could match it.
    pub fn require_matching_approval(&self, seed: u64) -> Result<(), Diagnostic> {
        let Some(Approved::In(name, approved)) = self.own.as_ref().map(|own| &own.approved) else {
            return Ok(());
        };
        let now = self.blank_approval(seed);
        let what = match (&approved.samples, &now.samples) {
            _ if approved.seed != seed => format!("the seed {}, not {seed}", approved.seed),
            (Some(_), None) => "samples, and none are sent".into(),
            (then, now) if then != now => "other samples".into(),
            _ if approved.traffic != now.traffic => {
                "other generated items, of another scenario or release".into()
            }
            _ => return Ok(()),
        };
        let help = format!(
            "run with `--write-expected {name}` to approve again, and review how the file changes"
        );
        Err(Diagnostic::new(format!("{name} was approved with {what}")).with_help(help))
    }
}
