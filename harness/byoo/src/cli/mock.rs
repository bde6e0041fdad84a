//! `byoo mock`: one vendor, for people who are testing a sender of their own.

use std::io::Write;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use byoo_contract::{Provider, Signal};
use byoo_input::Source;
use byoo_mocks::pki::Authority;
use byoo_mocks::vendors::{
    Exchange, Fault, Record, Refusal, Sink, Variant, Vendor, VendorError, VendorOptions,
};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use super::exit::Failure;
use super::runtime::runtime;
use crate::secret_file;

#[derive(clap::Args)]
#[command(after_help = "\
Each stored item is a line of JSON on standard output. Each refusal is a line on standard error.

Example:
  byoo mock --provider SPLUNK --listen 127.0.0.1:8088 --write-secret token.txt")]
pub struct Args {
    /// Whose intake to imitate
    #[arg(long)]
    provider: Provider,
    /// Where to listen. The one socket stands for all the provider's hosts
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0")]
    listen: SocketAddr,
    /// A signal that the endpoint is for [default: all that the provider takes]
    #[arg(long = "type", value_name = "TYPE")]
    signals: Vec<Signal>,
    #[command(flatten)]
    secret: SecretArgs,
    /// The form of a new credential: usual, otel-token, ca-only or certificate-and-ca
    #[arg(long, value_name = "FORM", default_value_t, conflicts_with = "secret_file")]
    credential: Variant,
    /// Writes the authority that a client must trust in order to use TLS
    #[arg(long, value_name = "FILE")]
    write_ca: Option<PathBuf>,
    /// A fault, as in a scenario, such as '{ status: 503, requests: 2 }'. Repeatable
    #[arg(long = "fault", value_name = "YAML")]
    faults: Vec<String>,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct SecretArgs {
    /// Accepts this credential, in the form that registration takes
    #[arg(long, value_name = "FILE")]
    secret_file: Option<PathBuf>,
    /// Makes a new credential, and writes it to this file
    #[arg(long, value_name = "FILE")]
    write_secret: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<ExitCode, Failure> {
    let Args { provider, .. } = *args;
    if let Some(signal) = args.signals.iter().find(|&&it| !provider.supports(it)) {
        return Err(Failure::bad_input(format!("{provider} does not take {signal}")));
    }
    let faults = args.faults.iter().map(|yaml| byoo_input::parse(&Source::new("--fault", yaml)));
    let faults: Vec<Fault> = faults.collect::<Result<_, _>>()?;
    let options = VendorOptions {
        provider,
        signals: args.signals.clone(),
        variant: args.credential,
        secret: args.secret.secret_file.as_deref().map(secret_file::read).transpose()?,
        ..VendorOptions::default()
    };
    runtime()?.block_on(serve(args, options, faults))
}

async fn serve(
    args: &Args,
    options: VendorOptions,
    faults: Vec<Fault>,
) -> Result<ExitCode, Failure> {
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let authority = Arc::new(Authority::new().map_err(Failure::could_not_run)?);
    let takes = |signal| args.signals.is_empty() || args.signals.contains(&signal);
    let takes_logs_and_traces = takes(Signal::Logs) && takes(Signal::Traces);
    let printer = Arc::new(Printer { unread: CancellationToken::new(), takes_logs_and_traces });
    let vendor = Vendor::listen(options, args.listen, authority.clone(), printer.clone()).await;
    let vendor = vendor.map_err(|error| match error {
        VendorError::Secret(_) => Failure::bad_input(error),
        _ => Failure::could_not_run(error),
    })?;
    for fault in faults {
        vendor.inject(fault);
    }
    let secret = vendor.secret();
    if let Some(path) = &args.secret.write_secret {
        secret_file::write(path, &secret)?;
    }
    if let Some(path) = &args.write_ca {
        secret_file::replace(
            path,
            &secret.field("caFile").map_or_else(|| authority.ca_pem(), String::from),
        )?;
    }
    writeln!(std::io::stderr(), "{} is listening at {}", args.provider, vendor.endpoint())?;
    tokio::select! {
        _ = interrupt.recv() => {}
        _ = terminate.recv() => {}
        () = printer.unread.cancelled() => {}
    }
    Ok(ExitCode::SUCCESS)
}

/// Prints what the vendor sees, until nothing reads standard output any more.
struct Printer {
    unread: CancellationToken,
    takes_logs_and_traces: bool,
}

impl Printer {
    /// Nothing on the wire tells an Azure span's event from a debug log that was written within
    /// the span, so neither is claimed.
    fn line(&self, record: &Record) -> String {
        let mut json = record.to_json();
        if let Record::Native(native) = record
            && self.takes_logs_and_traces
            && native.is_log_or_span_event()
        {
            let parent = json["fields"]["tags"]["ai.operation.parentId"].as_str();
            let is_in_span = parent.is_some_and(|id| !id.is_empty());
            json["signal"] = if is_in_span { "LOGS_OR_TRACES" } else { "LOGS" }.into();
        }
        format!("{json}\n")
    }
}

impl Sink for Printer {
    fn stored(&self, records: Vec<Record>) {
        let lines: String = records.iter().map(|record| self.line(record)).collect();
        if std::io::stdout().write_all(lines.as_bytes()).is_err() {
            self.unread.cancel();
        }
    }

    fn refused(&self, _: Vec<Record>, _: &Refusal) {}

    fn exchanged(&self, exchange: &Exchange) {
        if let Some(Refusal { reason, .. }) = &exchange.refusal {
            let (stored, items) = (exchange.stored, exchange.items);
            let reason = byoo_record::report::terminal::inert(reason);
            writeln!(std::io::stderr(), "refused: {reason} ({stored} of {items} items stored)")
                .ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use byoo_mocks::vendors::{Native, NativeKind};
    use serde_json::json;

    use super::*;

    #[test]
    fn a_verbose_azure_message_gets_only_the_signal_that_is_certain() {
        let printer = Printer { unread: CancellationToken::new(), takes_logs_and_traces: true };
        for (parent, signal) in [("", r#""LOGS""#), ("1f", r#""LOGS_OR_TRACES""#)] {
            let tags = json!({ "ai.operation.parentId": parent });
            let fields = json!({ "severityLevel": 0, "message": "retry", "tags": tags });
            let record = Record::Native(Native {
                kind: NativeKind::AzureEnvelope,
                signal: Signal::Traces,
                unix_nanos: 0,
                attributes: Arc::default(),
                fields: serde_json::from_value(fields).unwrap(),
            });
            assert!(printer.line(&record).contains(signal));
        }
    }
}
