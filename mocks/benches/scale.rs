//! What a large cluster costs, and whether its tenants stay apart.
//!
//! One run builds the cluster, scrapes every page into the store, renders every tenant's sidecar
//! config and asks the store for each of its selectors. It reads `/proc`, so it needs Linux.

use std::collections::HashMap;
use std::error::Error;
use std::io::Write;
use std::process::ExitCode;
use std::time::Instant;

use base64::prelude::{BASE64_STANDARD, Engine};
use byoo_contract::launch::{Destination, Environment, Shape, Telemetries};
use byoo_contract::platform_metrics::Source;
use byoo_contract::{Protocol, Provider};
use byoo_mocks::cluster::{Cluster, Demand, Placement, Spec};
use byoo_mocks::federation::{Monitors, Store};
use byoo_renderer::{Secrets, Settings, render};
use byoo_wire::exposition::{Format, Sample, parse};

// The allocator that `byoo` runs with. The system's slows down as its heap grows.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Outcome<T> = Result<T, Box<dyn Error>>;

const TENANTS: usize = 250;
const GPUS_EACH: usize = 4;
const MOST_SECONDS: f64 = 10.0;
const MOST_MIB: f64 = 500.0;
const MOST_GROWTH: f64 = 12.0;
/// The cheapest of so many runs counts, since noise only ever adds.
const RUNS: usize = 3;

#[derive(Default)]
struct Run {
    gpus: usize,
    series: usize,
    selected: usize,
    leaked: usize,
    missing: usize,
    seconds: f64,
    cpu_seconds: f64,
    peak_mib: f64,
}

fn main() -> Outcome<ExitCode> {
    let mut out = std::io::stdout();
    writeln!(out, "tenants   GPUs   series  selected  leaked  missing  seconds  CPU s  peak MiB")?;
    let mut measure = |tenants: usize| -> Outcome<Run> {
        let runs = (0..RUNS).map(|_| run(tenants)).collect::<Outcome<Vec<_>>>()?;
        let cheapest = runs.into_iter().min_by(|a, b| a.cpu_seconds.total_cmp(&b.cpu_seconds));
        let run = cheapest.unwrap_or_default();
        let Run { gpus, series, selected, leaked, missing, seconds, cpu_seconds, peak_mib } = run;
        write!(out, "{tenants:7} {gpus:6} {series:8} {selected:9} {leaked:7} {missing:8} ")?;
        writeln!(out, "{seconds:8.2} {cpu_seconds:6.2} {peak_mib:9.0}")?;
        Ok(run)
    };
    // The smaller goes first, because a process's peak memory never falls.
    let (small, large) = (measure(TENANTS)?, measure(10 * TENANTS)?);
    let (time, memory) = (large.cpu_seconds / small.cpu_seconds, large.peak_mib / small.peak_mib);
    writeln!(out, "ten times the cluster: {time:.1} times the CPU, {memory:.1} times the memory")?;

    let is_sound = |run: &Run| run.selected > 0 && run.leaked + run.missing == 0;
    let passes = is_sound(&small)
        && is_sound(&large)
        && small.seconds < MOST_SECONDS
        && small.peak_mib < MOST_MIB
        && time.max(memory) <= MOST_GROWTH;
    Ok(if passes { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn run(tenants: usize) -> Outcome<Run> {
    let (began, cpu_before) = (Instant::now(), cpu_seconds()?);
    let spec = Spec { tenants: Some(tenants), gpus: Some(GPUS_EACH), ..Spec::default() };
    let cluster = Cluster::new(Placement::default(), &spec, 1, &Demand::new(20, 0, 1))?;
    let mut store = Store::scrape(&cluster, Monitors::Complete);
    let mut due = series_due(&cluster)?;
    let mut run =
        Run { gpus: cluster.allocated_gpus(), series: store.series_count(), ..Run::default() };
    for (tenant, placement) in cluster.placements().enumerate() {
        for (source, selector) in selectors(placement)? {
            let page = store.federate(&[&selector])?;
            for sample in
                parse(&page, Format::Prometheus)?.iter().flat_map(|family| &family.samples)
            {
                let label = |name: &str| as_exposed(source, sample, name);
                // A release's sidecar drops what the platform adds to its namespace by relabelling.
                let is_at_home = label("namespace") == placement.pod_namespace()
                    && (placement.shape == Shape::Helm || label("pod") == placement.instance_id);
                run.selected += 1;
                run.leaked += usize::from(!is_at_home && source != Source::Nvca);
                if cluster.owner(source, label) == Some(tenant) {
                    due[tenant] -= 1;
                }
            }
        }
    }
    Ok(Run {
        missing: due.iter().map(|count| count.unsigned_abs()).sum(),
        seconds: began.elapsed().as_secs_f64(),
        cpu_seconds: cpu_seconds()? - cpu_before,
        peak_mib: peak_mib()?,
        ..run
    })
}

/// How many allowed series each tenant has on the exporters' own pages.
fn series_due(cluster: &Cluster) -> Outcome<Vec<isize>> {
    let shapes: Vec<_> = cluster.placements().map(|placement| placement.shape).collect();
    let (mut due, mut allowed) = (vec![0; shapes.len()], HashMap::new());
    for target in cluster.targets() {
        let (source, page) = (target.source, cluster.page(&target));
        for sample in parse(&page, Format::Prometheus)?.iter().flat_map(|family| &family.samples) {
            let discovered = |name: &str| {
                let label = target.labels.iter().find(|label| label.0 == name);
                label.filter(|_| source == Source::Worker).map(|label| label.1.as_str())
            };
            let label = |name: &str| sample.label(name).or_else(|| discovered(name)).unwrap_or("");
            let Some(tenant) = cluster.owner(source, label) else { continue };
            let shape = shapes[tenant];
            let names = allowed.entry((source, shape)).or_insert_with(|| source.names(shape));
            due[tenant] += isize::from(names.contains(&&*sample.name));
        }
    }
    Ok(due)
}

/// A stored series' label as its exporter had it, before the store's scrape added its own.
fn as_exposed<'a>(source: Source, sample: &'a Sample<'_>, name: &str) -> &'a str {
    let value = match (source, name) {
        (Source::Dcgm, _) => sample.label(&format!("exported_{name}")),
        _ => sample.label(name).filter(|value| !value.starts_with("kube-state-metrics")),
    };
    value.unwrap_or_default()
}

/// The selectors that the renderer writes for a tenant.
fn selectors(placement: &Placement) -> Outcome<Vec<(Source, String)>> {
    let overrides = BASE64_STANDARD.encode(r#"{"platformMetricsFederation":{"enabled":true}}"#);
    let variables = [
        ("NVCF_BACKEND_TYPE", "non-gfn"),
        ("NVCF_WORKLOAD_TYPE", placement.shape.as_str()),
        ("NVCF_INSTANCE_ID", &placement.instance_id),
        ("NVCF_NAMESPACE", &placement.namespace),
        ("NVCT_TASK_ID", "task"),
        ("BYOO_OTEL_COLLECTOR_CONFIG_B64", &overrides),
    ];
    let environment: Environment =
        variables.map(|(name, value)| (name.into(), value.into())).into();
    let metrics = Some(Destination {
        protocol: Protocol::default(),
        provider: Provider::OtelCollector,
        endpoint: "https://otel.vendor.test".into(),
        name: "vendor".into(),
    });
    let telemetries = Telemetries { metrics, ..Telemetries::default() };
    let config = render(&telemetries, &Settings::from_env(&environment)?, &Secrets::default())?;
    let config = serde_json::to_value(config)?;
    let jobs = config["receivers"]["prometheus"]["config"]["scrape_configs"].as_array();
    let selector = |job: &serde_json::Value| {
        Some((
            job["job_name"].as_str()?.parse().ok()?,
            job["params"]["match[]"][0].as_str()?.into(),
        ))
    };
    Ok(jobs.into_iter().flatten().filter_map(selector).collect())
}

fn cpu_seconds() -> Outcome<f64> {
    let statistics = std::fs::read_to_string("/proc/self/schedstat")?;
    Ok(statistics.split(' ').next().unwrap_or_default().parse::<f64>()? / 1e9)
}

fn peak_mib() -> Outcome<f64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or_default();
    Ok(line.trim_end_matches("kB").trim().parse::<f64>()? / 1024.0)
}
