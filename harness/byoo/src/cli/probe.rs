//! `byoo probe`.

use std::path::PathBuf;
use std::process::ExitCode;

use byoo_contract::screening::check_secret;
use byoo_contract::{Period, Provider, Signal};
use byoo_input::Source;
use byoo_probe::{
    CheckName, Known, Level, Load, Probe, ProbeError, Query, QueryApi, Readback, Redirection,
    Target,
};
use byoo_record::Verdict;
use byoo_subject::Subject;
use byoo_wire::transport::Proxies;
use url::Url;

use super::exit::Failure;
use super::output::write_file;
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
    /// Another origin to which a 307 or 308 may take the credential
    #[arg(long, value_name = "ORIGIN", value_parser = origin)]
    allow_redirect: Vec<Url>,
    /// Reads a signal back from this API
    #[arg(long, value_name = "URL")]
    query_url: Option<String>,
    /// Its kind: prometheus for metrics; loki, victorialogs or splunk for logs; jaeger for traces
    #[arg(long, value_name = "API", requires = "query_url", default_value = "prometheus")]
    query_api: QueryApi,
    /// That API's secret: a bearer token, or JSON with `username` and `password`, or TLS fields
    #[arg(long, value_name = "FILE", requires = "query_url")]
    query_secret_file: Option<PathBuf>,
    /// Reads any signal back: a shell command that prints, as ids, JSON lines or OTLP/JSON, the
    /// stored items whose `byoo_probe` is `$BYOO_PROBE_MARKER`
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
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    skip: Vec<CheckName>,
    /// Runs only this check or group, after the first request
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    only: Vec<CheckName>,
    /// Failures that are accepted: they are shown, but pass
    #[arg(long, value_name = "FILE")]
    known: Option<PathBuf>,
    /// Drafts such a file from this probe
    #[arg(long, value_name = "FILE", conflicts_with = "dry_run")]
    write_known: Option<PathBuf>,
    /// Where failed requests are saved [default: the temporary folder]
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// The mildest failed check that fails the run
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    fail_on: FailOn,
    /// Also looks for a size limit, with requests of up to 16 MiB
    #[arg(long)]
    large: bool,
    /// Also sends a steady rate of items, at most 100,000 for each signal
    #[arg(long)]
    load: bool,
    /// The load's items a second, up to 10,000
    #[arg(long, value_name = "N", requires = "load", default_value_t = 500)]
    load_rate: u32,
    /// How long the load lasts, up to 10m
    #[arg(long, value_name = "TIME", requires = "load", default_value = "30s")]
    load_for: Period,
    /// How many sidecars share the load, each with a request every 400 ms; up to 10
    #[arg(long, value_name = "N", requires = "load", default_value_t = 4)]
    load_sidecars: u32,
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
    let query = args
        .query_url
        .as_ref()
        .map(|url| Query::new(args.query_api, url, query_secret))
        .transpose();
    let known = args.known.as_deref().map(Known::read).transpose()?.unwrap_or_default();
    let load = args
        .load
        .then(|| Load::new(args.load_rate, args.load_for.0, args.load_sidecars))
        .transpose();
    let names = |given: &[CheckName]| given.iter().map(|name| name.0.clone()).collect();
    let probe = Probe {
        subject: args.subject.clone(),
        readback: Readback {
            query: query.map_err(Failure::bad_input)?,
            command: args.readback_cmd.clone(),
            wait: args.wait.0,
        },
        skip: names(&args.skip),
        only: names(&args.only),
        load: load.map_err(Failure::bad_input)?,
        keep: Some(args.keep.clone().unwrap_or_else(std::env::temp_dir)),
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
    let mut record = runtime()?.block_on(probe.run()).map_err(|error| match error {
        ProbeError::Tls(_) => Failure::bad_input(error),
        ProbeError::Local(_) => Failure::could_not_run(error),
    })?;
    known.apply(&mut record);
    let (draft, is_only_a_plan) =
        (known.draft(&record), record.dry_run && record.verdict != Verdict::Fail);
    let code = args.reports.emit(Record::Probe(record))?;
    if let Some(path) = &args.write_known {
        write_file(path, serde_saphyr::to_string(&draft).map_err(Failure::could_not_run)?)?;
    }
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
    let (api, readable) = (args.query_api, args.query_api.signal());
    if args.query_url.is_some() && !target.signals.contains(&readable) {
        let readable = readable.lowercase();
        return Err(Failure::bad_input(format!(
            "--query-url reads only {readable} from {api}; give another --query-api, or --readback-cmd"
        )));
    }
    let in_file = |why: &dyn std::fmt::Display| {
        Failure::bad_input(format!("{}: {why}", args.secret_file.display()))
    };
    provider.secret_shape(&target.signals).check(&target.secret).map_err(|why| in_file(&why))?;
    check_secret(provider, &target.secret).map_err(|why| in_file(&why))?;

    // Otherwise a misspelt host would send to production what was meant for staging.
    let hosts = target.hosts();
    if let Some(stray) =
        args.connect_to.iter().find(|mapping| !hosts.is_empty() && !hosts.contains(&mapping.host))
    {
        let (stray, hosts) = (&stray.host, hosts.join(", "));
        return Err(Failure::bad_input(format!(
            "--connect-to names {stray}, but BYOO sends to {hosts}"
        )));
    }
    target.connect_to.clone_from(&args.connect_to);
    target.allow_redirect.clone_from(&args.allow_redirect);
    let authority = args.ca_file.as_ref().map(|path| Source::read(path, Source::YAML_LIMIT));
    target.ca_pem = authority.transpose()?.map(|file| file.text().into());
    Ok(target)
}

fn origin(text: &str) -> Result<Url, &'static str> {
    let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.filter(|url| url.path() == "/").ok_or("expected https://HOST[:PORT], with no path")
}
