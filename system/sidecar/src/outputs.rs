//! Where a pipeline ends: an exporter, or something in this process.

mod debug;
mod prometheus;

use axum::Router;
use byoo_contract::Signal;
use indexmap::IndexMap;

use crate::Batch;
use crate::config::{ConfigError, Node};
use crate::exporter::Exporter;
use crate::exporters::{self, otlp};
use crate::extensions::Extension;
use crate::queue::{Queued, Remote, Shared};

/// An exporter of any kind, ready to start.
pub enum Output {
    /// It sends through a queue.
    Queued(Box<Queued>),
    /// It takes each batch on the spot.
    Local(Box<dyn Sink>),
}

/// An exporter that sends nothing.
pub trait Sink: Send + Sync {
    /// Takes a batch, and says how many of its items it could not use.
    fn take(&self, batch: &Batch) -> usize;

    /// An endpoint to listen on, and what to serve there.
    fn server(&self) -> Option<(String, Router)> {
        None
    }
}

type SinkFactory = fn(&Node, Signal) -> Result<Box<dyn Sink>, ConfigError>;

/// How to build an exporter of one type.
#[derive(Clone, Copy)]
pub enum Factory {
    Http(exporters::Factory),
    Grpc,
    Local(SinkFactory),
}

/// Each exporter's type names, the current one first, and how to build it.
pub fn factories() -> Vec<(&'static [&'static str], Factory)> {
    let own: [(&[&str], _); _] = [
        (&["debug"], Factory::Local(debug::build)),
        (&["nop"], Factory::Local(debug::build_nop)),
        (&["otlp_grpc", "otlp"], Factory::Grpc),
        (&["otlp_http", "otlphttp"], Factory::Http(otlp::build_http)),
        (&["prometheus"], Factory::Local(prometheus::build)),
    ];
    let vendors = exporters::FACTORIES.iter().map(|(names, build)| (*names, Factory::Http(*build)));
    own.into_iter().chain(vendors).collect()
}

impl Factory {
    /// Builds the exporter for one signal. `extensions` are those that the service enables.
    pub fn build(
        self,
        mut settings: Node,
        signal: Signal,
        extensions: &IndexMap<String, Extension>,
    ) -> Result<Output, ConfigError> {
        if let Self::Local(build) = self {
            return build(&settings, signal).map(Output::Local);
        }
        let shared = Shared::separate(&mut settings);
        let (encoder, remote, defaults) = if let Self::Http(build) = self {
            let Exporter { encoder, vendor, defaults } = build(&settings, signal)?;
            (encoder, Remote::Http(vendor), defaults)
        } else {
            let grpc = otlp::Grpc::new(&settings, signal)?;
            (grpc.encoder(), Remote::Grpc(grpc), otlp::Grpc::defaults())
        };
        let shared = Shared::read(shared, defaults, extensions)?;
        Ok(Output::Queued(Box::new(Queued { encoder, remote, shared })))
    }
}
