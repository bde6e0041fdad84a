//! The page of `otelcol_*` metrics, under the Collector's names and so without `_total`.

use std::collections::BTreeMap;
use std::time::Instant;

use axum::Router;
use axum::routing::get;
use byoo_wire::exposition::{Format, Kind, Writer};
use http::header::CONTENT_TYPE;
use serde::Deserialize;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use super::Meter;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Settings {
    level: Option<Level>,
    readers: Option<Vec<Reader>>,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Level {
    None,
    Basic,
    Normal,
    Detailed,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Reader {
    pull: Pull,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Pull {
    exporter: PullExporter,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PullExporter {
    prometheus: Address,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Address {
    host: String,
    port: u16,
}

impl Settings {
    pub fn endpoints(&self) -> Vec<String> {
        let endpoint = |reader: &Reader| {
            let Address { host, port } = &reader.pull.exporter.prometheus;
            format!("{host}:{port}")
        };
        match &self.readers {
            _ if self.level == Some(Level::None) => Vec::new(),
            Some(readers) => readers.iter().map(endpoint).collect(),
            None => vec!["localhost:8888".into()],
        }
    }
}

/// Serves every metric at `/metrics`.
pub fn router(meter: &Meter, resource: &[(String, String)]) -> Router {
    let label = |key: &String| key.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    let resource: BTreeMap<_, _> =
        resource.iter().map(|pair| (label(&pair.0), pair.1.clone())).collect();
    let (meter, started) = (meter.clone(), Instant::now());
    let page = move || {
        let mut page = Writer::new(Format::Prometheus);
        meter.write(&mut page);
        write_process(&mut page, started);
        page.family("target_info", Kind::Gauge, "Target metadata");
        page.sample("target_info", &resource, 1.0);
        std::future::ready(([(CONTENT_TYPE, Format::Prometheus.content_type())], page.finish()))
    };
    Router::new().route("/metrics", get(page))
}

fn write_process(page: &mut Writer, started: Instant) {
    let mut put = |name, kind, help, value| {
        page.family(name, kind, help);
        page.sample(name, [("", ""); 0], value);
    };
    let uptime = started.elapsed().as_secs_f64();
    put("otelcol_process_uptime", Kind::Counter, "Seconds since the start.", uptime);

    let Ok(mut system) = System::new() else { return };
    let pid = sysinfo::Pid::from_u32(std::process::id());
    let wanted = ProcessRefreshKind::nothing().with_cpu().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, wanted);
    if let Some(process) = system.process(pid) {
        let cpu = process.accumulated_cpu_time() as f64 / 1000.0;
        put("otelcol_process_cpu_seconds", Kind::Counter, "User and system time.", cpu);
        put("otelcol_process_memory_rss", Kind::Gauge, "Resident bytes.", process.memory() as f64);
    }
}
