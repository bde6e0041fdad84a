//! `byoo probe`.

use std::path::PathBuf;
use std::process::ExitCode;

use byoo_contract::screening::check_secret;
use byoo_contract::{Period, Provider, Signal};
use byoo_input::{Source, nearest};
use byoo_probe::{Level, Probe, ProbeError, Query, RULES, Readback, Redirection, Target};
use byoo_record::Verdict;
use byoo_subject::Subject;
use byoo_wire::transport::Proxies;

use super::exit::Failure;
use super::report::Reports;
use super::runtime::runtime;
use crate::report::Record;
use crate::secret_file;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  byoo probe --provider OTEL_COLLECTOR --endpoint https://otlp.example.test --secret-file token
  byoo probe --provider PROMETHEUS --endpoint https://example.test/api/v1/write \\
      --secret-file tls.json --query-url https://example.test
  byoo probe --provider DATADOG --endpoint example.test --secret-file key --type LOGS --dry-run")]
pub struct Args {
    /// The provider, as it would be registered
    #[arg(long)]
    provider: Provider,
    /// The endpoint, as it would be registered
    #[arg(long, value_name = "URL")]
    endpoint: String,
    /// The secret: a token, or a JSON object of the provider's fields
    #[arg(long, value_name = "FILE")]
    secret_file: PathBuf,
    /// A signal to probe: LOGS, METRICS or TRACES [default: all that the provider takes]
    #[arg(long = "type", value_name = "SIGNAL", value_delimiter = ',')]
    types: Vec<Signal>,
    /// A private authority to trust, in PEM
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// Sends the requests for one host to another server
    #[arg(long, value_name = "HOST=URL")]
    connect_to: Vec<Redirection>,
    /// Reads metrics back from this Prometheus-compatible API
    #[arg(long, value_name = "URL")]
    query_url: Option<String>,
    /// That API's secret: a bearer token, or JSON with `username` and `password`, or TLS fields
    #[arg(long, value_name = "FILE", requires = "query_url")]
    query_secret_file: Option<PathBuf>,
    /// Reads any signal back: a shell command that prints the ids, or OTLP/JSON, of the stored
    /// items whose `byoo_probe` is `$BYOO_PROBE_MARKER`
    #[arg(long, value_name = "CMD")]
    readback_cmd: Option<String>,
    /// How long stored items may take to become readable
    #[arg(long, value_name = "TIME", default_value = "30s")]
    wait: Period,
    /// How long one request may take [default: as long as BYOO allows, 5s to 30s]
    #[arg(long, value_name = "TIME")]
    timeout: Option<Period>,
    /// Whose requests are sent as the valid traffic: `embedded`, `collector:PATH` or `image:REF`
    #[arg(long, default_value_t)]
    subject: Subject,
    /// Leaves out a check, or a group such as `auth`
    #[arg(long, value_name = "ID", value_delimiter = ',', value_parser = check_id)]
    skip: Vec<String>,
    /// The mildest failed check that fails the run
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    fail_on: FailOn,
    /// Also runs the checks that send more than 5 MB
    #[arg(long)]
    large: bool,
    /// Lists the requests, and sends nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    reports: Reports,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum FailOn {
    #[default]
    Must,
    Should,
}

pub fn run(args: &Args) -> Result<ExitCode, Failure> {
    let query_secret = args.query_secret_file.as_deref().map(secret_file::read).transpose()?;
    let query = args.query_url.as_ref().map(|url| Query::new(url, query_secret)).transpose();
    let probe = Probe {
        subject: args.subject.clone(),
        readback: Readback {
            query: query.map_err(Failure::bad_input)?,
            command: args.readback_cmd.clone(),
            wait: args.wait.0,
        },
        skip: args.skip.clone(),
        fail_on: match args.fail_on {
            FailOn::Must => Level::Must,
            FailOn::Should => Level::Should,
        },
        large: args.large,
        dry_run: args.dry_run,
        timeout: args.timeout.map(|period| period.0),
        proxies: Proxies::from_env(),
        ..Probe::new(target(args)?)
    };
    let record = runtime()?.block_on(probe.run()).map_err(|error| match error {
        ProbeError::Tls(_) => Failure::bad_input(error),
        ProbeError::Local(_) => Failure::could_not_run(error),
    })?;
    let is_only_a_plan = record.dry_run && record.verdict != Verdict::Fail;
    let code = args.reports.emit(Record::Probe(record))?;
    Ok(if is_only_a_plan { ExitCode::SUCCESS } else { code })
}

fn target(args: &Args) -> Result<Target, Failure> {
    let provider = args.provider;
    let mut target = Target::new(provider, &args.endpoint, secret_file::read(&args.secret_file)?);
    if let Some(signal) = args.types.iter().find(|&&signal| !provider.supports(signal)) {
        return Err(Failure::bad_input(format!("{provider} does not take {signal}")));
    }
    target.signals.retain(|signal| args.types.is_empty() || args.types.contains(signal));
    // A KRATOS endpoint is a full URL, which is usually for the one signal that it names.
    let is_named = |signal: &Signal| args.endpoint.trim().ends_with(signal.lowercase());
    if provider == Provider::Kratos && args.types.is_empty() && target.signals.iter().any(is_named)
    {
        target.signals.retain(is_named);
    }
    if args.query_url.is_some() && !target.signals.contains(&Signal::Metrics) {
        return Err(Failure::bad_input(
            "--query-url reads only metrics; use --readback-cmd for other signals",
        ));
    }
    let in_file = |why: &dyn std::fmt::Display| {
        Failure::bad_input(format!("{}: {why}", args.secret_file.display()))
    };
    provider.secret_shape(&target.signals).check(&target.secret).map_err(|why| in_file(&why))?;
    check_secret(provider, &target.secret).map_err(|why| in_file(&why))?;

    // Otherwise a misspelt host would send to production what was meant for staging.
    let hosts = target.hosts();
    if let Some(stray) =
        args.connect_to.iter().find(|it| !hosts.is_empty() && !hosts.contains(&it.host))
    {
        let (stray, hosts) = (&stray.host, hosts.join(", "));
        return Err(Failure::bad_input(format!(
            "--connect-to names {stray}, but BYOO sends to {hosts}"
        )));
    }
    target.connect_to.clone_from(&args.connect_to);
    let authority = args.ca_file.as_ref().map(|path| Source::read(path, Source::YAML_LIMIT));
    target.ca_pem = authority.transpose()?.map(|file| file.text().into());
    Ok(target)
}

fn check_id(name: &str) -> Result<String, String> {
    let mut rules = RULES.into_iter().flatten();
    if rules.clone().any(|rule| rule.is_named(name)) {
        return Ok(name.into());
    }
    Err(match nearest(name, rules.by_ref().map(|rule| rule.id)) {
        Some(id) => format!("no check has this id; did you mean `{id}`?"),
        None => "no check has this id; `--dry-run --format json` lists them".into(),
    })
}
