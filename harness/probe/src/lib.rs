//! Grades a live endpoint: whether BYOO works with it, and whether it follows its protocol.
//!
//! The `checks` run in order for each signal. They take marked `items`, have the `encoder` turn
//! them into the requests that BYOO would send, and judge each `answer`. Only the `client` and
//! the `readback` reach the network.

mod answer;
mod checks;
mod client;
mod credential;
mod encoder;
mod items;
mod known;
mod options;
mod payload;
mod protocol;
mod readback;
mod record;
mod recorder;
mod replay;
pub mod report;
mod request;
mod rule;
mod sender;
mod signal_probe;
mod target;
#[cfg(test)]
mod tests;

use std::time::Instant;

use byoo_record::{Provenance, Verdict};

pub use self::checks::{CheckName, rules};
pub use self::known::Known;
pub use self::options::{Load, Probe, ProbeError};
pub use self::readback::{Query, QueryApi, Readback};
pub use self::record::{Level, ProbeRecord};
pub use self::rule::Rule;
use self::signal_probe::SignalProbe;
pub use self::target::{Redirection, Target};

impl Probe {
    /// Runs every check that applies, for all signals side by side.
    pub async fn run(&self) -> Result<ProbeRecord, ProbeError> {
        let started = Instant::now();
        // Letters and digits alone, which no vendor rewrites in a tag or label.
        let marker = format!("probe{:012x}", rand::random::<u64>() >> 16);
        let signals = self.target.signals.iter().map(async |&signal| {
            let mut probe = SignalProbe::open(self, signal, &marker).await?;
            checks::run(&mut probe).await;
            Ok::<_, ProbeError>(probe.close())
        });
        let (signals, caveats): (_, Vec<_>) =
            futures::future::try_join_all(signals).await?.into_iter().unzip();
        let mut record = ProbeRecord {
            verdict: Verdict::Inconclusive,
            provenance: Provenance::since(started),
            not_checked: Vec::new(),
            only: self.only.clone(),
            gone: Vec::new(),
            provider: self.target.provider,
            endpoint: target::shown(&self.target.endpoint),
            subject: self.subject.to_string(),
            marker,
            fail_on: self.fail_on,
            dry_run: self.dry_run,
            seconds: started.elapsed().as_secs_f64(),
            signals,
        };
        record.not_checked =
            record.skipped().into_iter().chain(caveats.into_iter().flatten()).collect();
        record.judge();
        Ok(record)
    }
}
