//! `byoo collector` as an executable of its own.

use std::process::ExitCode;

use byoo_sidecar::collector;
use clap::Parser;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
struct Cli {
    #[command(flatten)]
    args: collector::Args,
}

fn main() -> ExitCode {
    collector::run(Cli::parse().args)
}
