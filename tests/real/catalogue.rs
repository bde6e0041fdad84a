//! The probe's judge is the real Collector. Each gets a copy of the same endpoints, and the probe
//! must say that an endpoint works exactly where the Collector delivers everything to it.

mod endpoints;
mod site;
mod store;

use std::collections::BTreeMap;
use std::process::Command;
use std::time::{Duration, Instant};

use byoo_contract::launch::Destination;
use byoo_contract::{Protocol, Signal};
use byoo_mocks::workloads::{Generated, Kinds, Traffic, kind_names};
use byoo_wire::otlp::value::{self, attribute};
use byoo_wire::otlp::{Body, Item};
use futures::StreamExt;
use serde_json::{Value, json};

use self::site::{Running, Site};
use self::store::{Flaw, id_of};
use crate::backend::{Backend, OTLP_HTTP};
use crate::support::{BYOO, Folder, Outcome, provided};

/// The small batches that come before and after the full ones.
const TRICKLE: usize = 4;

/// An inference service's items, with a prompt of 600 bytes in each log record and span.
fn workload(signal: Signal, count: u32) -> Vec<Item> {
    let now = jiff::Timestamp::now().as_second() as u64;
    let generate = |signal| {
        let first_kind = Kinds::Named(vec![kind_names(signal)[0].into()]);
        Generated::new(signal, count, &first_kind, 7, now).unwrap().with_body_bytes(Some(600))
    };
    let (items, prompts) = (generate(signal), generate(Signal::Logs));
    let with_prompt = |id| {
        let mut item = items.item(id);
        if let (Body::Span(span), Body::Log(log)) = (&mut item.body, prompts.item(id).body) {
            span.attributes
                .push(attribute("prompt", value::of(log.body.as_ref()).unwrap().clone()));
        }
        item
    };
    (0..count).map(with_prompt).collect()
}

/// BYOO's batches, and its exporter for every endpoint.
fn config(site: &Site) -> Value {
    let mut config = json!({
        "receivers": { "otlp": { "protocols": { "http": { "endpoint": format!("${{env:IP}}:{OTLP_HTTP}") } } } },
        "processors": { "batch": { "send_batch_size": 4096, "send_batch_max_size": 8192, "timeout": "400ms" } },
        "service": { "telemetry": { "metrics": { "level": "none" } } },
    });
    for Running { endpoint, address, secret, .. } in &site.endpoints {
        let (provider, name) = (endpoint.provider, format!("e{}", endpoint.name));
        let to =
            Destination { protocol: Protocol::Http, provider, endpoint: address.clone(), name };
        let exporter = byoo_renderer::inline_exporter(endpoint.signal, &to, secret).unwrap();
        let pipeline = &mut config["service"]["pipelines"][endpoint.signal.lowercase()];
        if pipeline.is_null() {
            *pipeline = json!({ "receivers": ["otlp"], "processors": ["batch"], "exporters": [] });
        }
        pipeline["exporters"].as_array_mut().unwrap().push(exporter.id.as_str().into());
        config["exporters"][&exporter.id] = exporter.settings;
    }
    config
}

/// Sends a workload with so many `full` batches of points, and says which endpoints got all of it.
async fn delivered(mut command: Command, site: &Site, full: u32) -> BTreeMap<&'static str, bool> {
    command.env_clear().env("SSL_CERT_FILE", &site.roots);
    let collector = Backend::configured(command, &config(site).to_string(), &[OTLP_HTTP]);
    let is_used =
        |signal: &&Signal| site.endpoints.iter().any(|running| running.endpoint.signal == **signal);
    let sends = Signal::ALL.iter().filter(is_used).map(async |&signal| {
        let batches = if signal == Signal::Metrics { full } else { full.min(1) };
        let items = workload(signal, batches * 8192 + 2 * TRICKLE as u32);
        let (before, rest) = items.split_at(TRICKLE);
        let (bulk, after) = rest.split_at(rest.len() - TRICKLE);
        for request in before.chunks(1).chain([bulk]).chain(after.chunks(1)) {
            collector.export(OTLP_HTTP, signal, request.to_vec()).await;
            tokio::time::sleep(Duration::from_millis(500)).await;
        }
        (signal, items.iter().map(id_of).collect::<Vec<_>>())
    });
    let sent: BTreeMap<_, _> = futures::future::join_all(sends).await.into_iter().collect();
    let has_all = |running: &Running| {
        let (stored, sent) = (running.store.ids.lock(), &sent[&running.endpoint.signal]);
        stored.len() >= sent.len() && sent.iter().all(|id| stored.contains(id))
    };
    // Those that deliver do so after retries, which gives the others as long.
    let deadline = Instant::now() + Duration::from_mins(4);
    while Instant::now() < deadline
        && !site.endpoints.iter().all(|running| !running.endpoint.delivers || has_all(running))
    {
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
    site.endpoints.iter().map(|running| (running.endpoint.name, has_all(running))).collect()
}

/// The probe's record of an endpoint, with every check that it makes by default.
async fn probe(site: &Site, running: &Running) -> Value {
    let (folder, endpoint) = (Folder::new(), running.endpoint);
    folder.write("secret", json!(running.secret).to_string());
    let mut command =
        folder.command(&["probe", "--secret-file", "secret", "--format", "json", "--keep", "."]);
    command.args(["--provider", endpoint.provider.as_str(), "--type", endpoint.signal.as_str()]);
    command.args(["--endpoint", &running.address, "--wait", "0", "--readback-cmd", "cat \"$IDS\""]);
    // BYOO's own timeouts are too short for a busy machine, and too long to wait out.
    command.args([
        "--timeout",
        if matches!(endpoint.flaw, Flaw::StallsPast(_)) { "8s" } else { "2m" },
    ]);
    command.env("IDS", &running.stored_ids).env("SSL_CERT_FILE", &site.roots);
    Outcome::from(tokio::process::Command::from(command).output().await.unwrap()).json()
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a real Collector and nginx"]
async fn the_probe_agrees_with_the_collector() {
    let (for_collector, for_probe) =
        (Site::start(endpoints::all()).await, Site::start(endpoints::all()).await);
    let probes = futures::stream::iter(&for_probe.endpoints)
        .map(async |running| (running.endpoint, probe(&for_probe, running).await));
    let (delivered, records) = tokio::join!(
        delivered(Command::new(provided("BYOO_TEST_COLLECTOR")), &for_collector, 3),
        probes.buffer_unordered(12).collect::<Vec<_>>()
    );

    let (mut unknown, mut disagreements) = (Vec::new(), Vec::new());
    for (endpoint, record) in &records {
        let (name, signal) = (endpoint.name, &record["lanes"][0]);
        assert_eq!(delivered[name], endpoint.delivers, "{name}\n{}", for_collector.log());
        let is_open = |check: &&Value| {
            check["outcome"] != "pass"
                && check["bears_on"] != "conforms"
                && check["level"] == "must"
                && check["blocked"] == false
        };
        let open = signal["checks"]
            .as_array()
            .unwrap()
            .iter()
            .filter(is_open)
            .filter(|check| check["outcome"] != "skipped");
        let open: Vec<_> =
            open.map(|check| format!("{}: {}", check["id"], check["detail"])).collect();
        let line = format!(
            "{name}: delivered {}, works {}; {}",
            delivered[name],
            signal["works"],
            open.join("; ")
        );
        println!("{line}");
        match signal["works"].as_str().unwrap() {
            "inconclusive" => unknown.push(name),
            works if (works == "pass") != delivered[name] => disagreements.push(line),
            _ => {}
        }
    }
    assert!(records.len() >= 30 && disagreements.is_empty(), "{disagreements:#?}");
    unknown.sort_unstable();
    assert_eq!(unknown, ["307-elsewhere", "cbc"]);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs nginx"]
async fn the_embedded_exporters_shake_hands_and_follow_redirects_as_the_collector_does() {
    let site = Site::start(
        endpoints::all().into_iter().filter(|endpoint| endpoint.binds_embedded).collect(),
    )
    .await;
    let mut command = Command::new(BYOO);
    command.arg("collector");
    let expected =
        site.endpoints.iter().map(|running| (running.endpoint.name, running.endpoint.delivers));
    assert_eq!(delivered(command, &site, 0).await, expected.collect(), "{}", site.log());
}
