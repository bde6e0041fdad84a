//! `byoo up`: the whole system, kept running for people and real clients.

mod kubelet;
mod mocks;

use std::fmt::Display;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use byoo_agent::Agent;
use byoo_agent::values::{Values, ValuesError};
use byoo_api::{Server, StartError};
use byoo_input::Source;
use byoo_mocks::gateway::Gateway;
use byoo_mocks::pki::Authority;
use byoo_subject::reaper;
use byoo_wire::transport::Transport;
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::JoinSet;

use self::kubelet::Kubelet;
use self::mocks::Mocks;
use super::exit::Failure;
use super::output::{print, quoted};
use super::runtime::runtime;
use crate::secret_file;

const REPORT_EVERY: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
#[command(after_help = "\
It prints its URLs, a mock vendor for each provider and a command to try, and then what arrives.

Example:
  byoo up --data-dir byoo-data")]
pub struct Args {
    /// Where the API listens. It speaks plain HTTP, so this must be a loopback address
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080", value_parser = loopback)]
    listen: SocketAddr,
    /// Keeps endpoints, secrets, keys and workloads here, and resumes from them
    #[arg(long, value_name = "FOLDER")]
    data_dir: Option<PathBuf>,
    /// The token that holds every scope [default: a generated one]
    #[arg(long, env = "BYOO_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// The stack's environment file
    #[arg(long, value_name = "FILE")]
    values: Option<PathBuf>,
    /// The values of a standalone nvca-operator release
    #[arg(long, value_name = "FILE", conflicts_with = "values")]
    operator_values: Option<PathBuf>,
}

fn loopback(text: &str) -> Result<SocketAddr, &'static str> {
    let address = text.replacen("localhost:", "127.0.0.1:", 1).parse::<SocketAddr>();
    address
        .ok()
        .filter(|address| address.ip().is_loopback())
        .ok_or("expected a loopback address and a port, such as 127.0.0.1:8080")
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let values = match (&args.values, &args.operator_values) {
        (Some(path), _) => read_values(path, Values::from_stack_yaml)?,
        (_, Some(path)) => read_values(path, Values::from_operator_yaml)?,
        _ => Values::default(),
    };
    runtime()?.block_on(serve(args, &values))?;
    Ok(ExitCode::SUCCESS)
}

fn read_values(
    path: &Path,
    parse: fn(&str) -> Result<Values, ValuesError>,
) -> Result<Values, Failure> {
    let file = Source::read(path, Source::YAML_LIMIT)?;
    let refusal = |why: &dyn Display| Failure::bad_input(format!("{}: {why}", file.name()));
    let values = parse(file.text()).map_err(|why| refusal(&why))?;
    let settings = values.api_config().and(values.settings()).map_err(|why| refusal(&why))?;
    // The agent passes collector options on unread, and each sidecar would then fail on them.
    let any_pod = [
        ("NVCF_BACKEND_TYPE", "non-gfn"),
        ("NVCF_WORKLOAD_TYPE", "container"),
        ("NVCF_NAMESPACE", "any"),
        ("NVCF_INSTANCE_ID", "any"),
        ("NVCT_TASK_ID", "any"),
    ];
    let mut environment = settings.collector_environment();
    environment.extend(any_pod.map(|(name, value)| (name.into(), value.into())));
    byoo_renderer::Settings::from_env(&environment).map_err(|why| refusal(&why))?;
    Ok(values)
}

async fn serve(args: Args, values: &Values) -> Result<(), Failure> {
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let scratch = reaper::scratch_folder()?;
    let folder = std::path::absolute(args.data_dir.as_deref().unwrap_or(scratch.path()))?;
    let api = Server::start(byoo_api::Config {
        listen: args.listen,
        data_dir: args.data_dir,
        token: args.token.map(|token| token.trim().into()),
        ..values.api_config().map_err(Failure::bad_input)?
    });
    let api = api.await.map_err(|error| match error {
        StartError::Client(_) => Failure::bad_input(error),
        _ => Failure::could_not_run(error),
    })?;
    let gateway =
        Gateway::start(Arc::new(Authority::new().map_err(Failure::could_not_run)?)).await?;
    let mut mocks = Mocks::open(&gateway, &folder.join("mocks"))?;
    let config = byoo_agent::Config {
        transport: Transport::through(&gateway.proxy_url(), gateway.authority().ca_pem()),
        token: Some(api.token().into()),
        ..byoo_agent::Config::new(values.settings().map_err(Failure::bad_input)?)
    };
    let (agent, mut launches) =
        Agent::start(api.agent_client(), config).await.map_err(Failure::could_not_run)?;
    print(welcome(&api, &agent, &mocks, &folder)?)?;

    let kubelet = Arc::new(Kubelet::new(gateway));
    let (mut pods, mut reports) = (JoinSet::new(), tokio::time::interval(REPORT_EVERY));
    loop {
        tokio::select! {
            Some(launch) = launches.recv() => drop(pods.spawn(Arc::clone(&kubelet).run(launch))),
            Some(_) = pods.join_next() => {}
            _ = reports.tick() => mocks.report(kubelet.gateway()),
            _ = interrupt.recv() => break,
            _ = terminate.recv() => break,
        }
    }
    // This withdraws every launch and tells the API nothing, so a restart resumes them.
    drop(agent);
    tokio::select! {
        _ = pods.join_all() => {}
        _ = interrupt.recv() => {}
    }
    mocks.report(kubelet.gateway());
    Ok(())
}

/// The token goes in a private file, since a terminal's text ends up in logs.
fn welcome(api: &Server, agent: &Agent, mocks: &Mocks, folder: &Path) -> Result<String, Failure> {
    let (url, script) = (api.url(), folder.join("env.sh"));
    let urls = ["NVCF_API_URL", "NVCF_BASE_HTTP_URL", "NVCF_BASE_NVCT_URL", "API_KEYS_SERVICE_URL"];
    let variables = urls.map(|name| (name, url)).into_iter().chain([("NVCF_TOKEN", api.token())]);
    let exports: Vec<_> =
        variables.map(|(name, value)| format!("export {name}={}\n", quoted(value))).collect();
    secret_file::replace(&script, &exports.concat())?;
    Ok(format!(
        "API       {url}\nOpenAPI   {url}/v3/openapi\nAgent     {}\nOperator  {}\n\n{}\n\
         In another terminal, try:\n  . {}\n  {}\n\nReady. Ctrl-C stops everything.\n",
        agent.url(),
        agent.operator_url(),
        mocks.table(),
        quoted(script.display()),
        mocks.example(),
    ))
}
