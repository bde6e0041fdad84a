//! A standing mock of each provider, and the running count of what each has stored.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use byoo_contract::{Provider, Signal};
use byoo_mocks::gateway::Gateway;
use byoo_mocks::vendors::{Exchange, Record, Refusal, Sink, Vendor, VendorOptions};
use parking_lot::Mutex;

use crate::cli::exit::Failure;
use crate::cli::output::{announce, quoted};
use crate::secret_file;

/// The guide's own example, so that its commands deliver as they are printed.
const OTLP_ENDPOINT: &str = "https://otel.example.com:4318";

pub struct Mocks {
    all: Vec<Mock>,
    folder: PathBuf,
    reported_strays: BTreeSet<String>,
}

struct Mock {
    vendor: Vendor,
    tally: Arc<Tally>,
    reported: Counts,
}

#[derive(Default)]
struct Tally(Mutex<Counts>);

#[derive(Clone, Default, PartialEq)]
struct Counts {
    /// By signal.
    stored: [u64; 3],
    refused_requests: u64,
    last_refusal: String,
}

impl Sink for Tally {
    fn stored(&self, records: Vec<Record>) {
        let mut counts = self.0.lock();
        for record in records.iter().filter(|record| !record.is_bookkeeping()) {
            counts.stored[record.signal() as usize] += 1;
        }
    }

    fn refused(&self, _: Vec<Record>, _: &Refusal) {}

    fn exchanged(&self, exchange: &Exchange) {
        if let Some(refusal) = &exchange.refusal {
            let mut counts = self.0.lock();
            counts.refused_requests += 1;
            counts.last_refusal.clone_from(&refusal.reason);
        }
    }
}

impl Mocks {
    /// Each mock takes the credential in its file in `folder`. A missing file gets a new one.
    pub fn open(gateway: &Gateway, folder: &Path) -> Result<Self, Failure> {
        let open = |&provider: &Provider| -> Result<Mock, Failure> {
            let (path, tally) = (folder.join(provider.as_str()), Arc::new(Tally::default()));
            let options = VendorOptions {
                provider,
                name: "mock".into(),
                secret: path.exists().then(|| secret_file::read(&path)).transpose()?,
                endpoint: (provider == Provider::OtelCollector).then(|| OTLP_ENDPOINT.into()),
                ..VendorOptions::default()
            };
            let unusable = |error| Failure::bad_input(format!("{}: {error}", path.display()));
            let vendor = Vendor::open(options, gateway, tally.clone()).map_err(unusable)?;
            secret_file::write(&path, &vendor.secret())?;
            Ok(Mock { vendor, tally, reported: Counts::default() })
        };
        let all = Provider::ALL.iter().map(open).collect::<Result<_, _>>()?;
        Ok(Self { all, folder: folder.into(), reported_strays: BTreeSet::new() })
    }

    pub fn table(&self) -> String {
        let rows = self
            .all
            .iter()
            .map(|mock| format!("  {:<16}{}\n", mock.vendor.provider(), mock.vendor.endpoint()));
        let heading = format!(
            "Mock vendors. Each one's secret is the file of its name in {}\n",
            self.folder.display()
        );
        std::iter::once(heading).chain(rows).collect()
    }

    /// A command that registers one of them.
    pub fn example(&self) -> String {
        let provider = Provider::OtelCollector;
        format!(
            "byoo telemetry create --name demo --provider {provider} --type LOGS,METRICS,TRACES \
             --endpoint {OTLP_ENDPOINT} --secret-file {}",
            quoted(self.folder.join(provider.as_str()).display()),
        )
    }

    /// Announces each total that has changed, and each new host that has no mock.
    pub fn report(&mut self, gateway: &Gateway) {
        for Mock { vendor, tally, reported } in &mut self.all {
            let now = tally.0.lock().clone();
            let subject = format!("{} at {}", vendor.provider(), vendor.endpoint());
            if now.stored != reported.stored {
                let [logs, points, spans] = [Signal::Logs, Signal::Metrics, Signal::Traces]
                    .map(|signal| now.stored[signal as usize]);
                announce(
                    &subject,
                    format_args!("stored {logs} logs, {points} points, {spans} spans"),
                );
            }
            if now.refused_requests != reported.refused_requests {
                announce(
                    &subject,
                    format_args!("refused {} requests: {}", now.refused_requests, now.last_refusal),
                );
            }
            *reported = now;
        }
        for host in gateway.strays() {
            if self.reported_strays.insert(host.clone()) {
                announce(host, "no mock answers here, and nothing leaves this machine");
            }
        }
    }
}
