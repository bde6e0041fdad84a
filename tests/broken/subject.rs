//! The embedded pipeline with one flaw, which is in its config or in a relay beside it.

use std::process::ExitCode;

use byoo_wire::otlp::Item;
use clap::Parser;
use futures::future::BoxFuture;
use http::{HeaderMap, StatusCode};
use serde_json::Value;

use crate::relays;

/// Where a subject goes wrong.
#[derive(Clone, Copy)]
pub enum Flaw {
    /// It does something other than its config says.
    Config(fn(&mut Value)),
    /// It changes the items of each request that it takes, and acknowledges them all.
    Items(fn(&mut Vec<Item>)),
    /// It passes each request on, and gives the workload this status.
    Answer(StatusCode),
    /// It changes the text of each body that it exports.
    Body(fn(String) -> String),
    /// It misreads each reply of the vendor's.
    Reply(fn(&mut StatusCode, &mut HeaderMap)),
    /// It changes each line of its own metrics page.
    Counters(fn(&str) -> String),
    /// It does this beside its work.
    Sideline(fn() -> BoxFuture<'static, ()>),
}

#[derive(Parser)]
struct Command {
    #[command(flatten)]
    collector: byoo_sidecar::collector::Args,
}

/// Runs as a collector that was given `--config FILE`.
pub fn run(flaw: Flaw) -> ExitCode {
    if std::env::args().nth(1).unwrap() != "--config" {
        return byoo_sidecar::collector::run(Command::parse().collector);
    }
    let path = std::env::args().next_back().unwrap();
    let mut config: Value =
        serde_saphyr::from_str(&std::fs::read_to_string(&path).unwrap()).unwrap();
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
    let runtime = runtime.unwrap();
    runtime.block_on(async {
        match flaw {
            Flaw::Config(edit) => edit(&mut config),
            Flaw::Items(edit) => relays::before_receiver(&mut config, edit, None).await,
            Flaw::Answer(status) => {
                relays::before_receiver(&mut config, |_| {}, Some(status)).await;
            }
            Flaw::Body(edit) => relays::behind_exporters(&mut config, Some(edit), |_, _| {}).await,
            Flaw::Reply(edit) => relays::behind_exporters(&mut config, None, edit).await,
            Flaw::Counters(edit) => relays::before_counters(&mut config, edit).await,
            Flaw::Sideline(task) => drop(tokio::spawn(task())),
        }
    });
    let edited = format!("{path}.broken");
    std::fs::write(&edited, serde_saphyr::to_string(&config).unwrap()).unwrap();
    let code =
        byoo_sidecar::collector::run(Command::parse_from(["", "--config", &edited]).collector);
    runtime.shutdown_background();
    code
}
