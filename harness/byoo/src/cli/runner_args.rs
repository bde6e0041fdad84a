//! The flags of every command that runs scenarios. Under `cargo test` their variables set them.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use byoo_scenario::{DEFAULT_SEED, Known, RunOptions};
use byoo_subject::{Renderer, StoreKind, Subject};

use super::exit::Failure;
use super::isolation::Isolation;

/// How scenarios are run.
#[derive(Debug, Clone, clap::Args)]
pub struct RunnerArgs {
    /// What is tested: `embedded`, `collector:PATH`, `image:REF[,entrypoint=PATH]`,
    /// `sidecar:PATH[,collector=PATH]` or `sidecar-image:REF`
    #[arg(long, env = "BYOO_SUBJECT", default_value_t)]
    subject: Subject,
    /// A command that writes each pod's config and secret files, given the sidecar's flags
    #[arg(long, env = "BYOO_RENDERER", value_name = "CMD")]
    renderer: Option<Renderer>,
    /// What serves platform metrics: `embedded`, `victoria-metrics:PATH` or `image:REF`
    #[arg(long, env = "BYOO_FEDERATION", default_value_t, value_name = "STORE")]
    federation: StoreKind,
    /// Findings that are accepted: they are shown, but pass
    #[arg(long, env = "BYOO_KNOWN", value_name = "FILE")]
    known: Option<PathBuf>,
    /// The seed that all content is drawn from
    #[arg(long, env = "BYOO_SEED", default_value_t = DEFAULT_SEED)]
    seed: u64,
    /// How many cases run at once
    #[arg(long, short, env = "BYOO_JOBS", value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Keeps the config, log and stored telemetry of each case that does not pass
    #[arg(long, env = "BYOO_KEEP", value_name = "FOLDER")]
    keep: Option<PathBuf>,
    /// Keeps those of passing cases too
    #[arg(long, env = "BYOO_KEEP_PASSING", requires = "keep")]
    keep_passing: bool,
    /// Leaves the subject's waits as they are in production, however long a case then takes
    #[arg(long, env = "BYOO_REAL_TIME", value_parser = clap::builder::FalseyValueParser::new())]
    real_time: bool,
    #[command(flatten)]
    isolation: Isolation,
}

impl RunnerArgs {
    /// Reads the files that the flags name, and isolates this process.
    pub fn into_options(self) -> Result<RunOptions, Failure> {
        let Self { subject, renderer, federation, known, seed, jobs, keep, isolation, .. } = self;
        let mut replay_flags: Vec<_> =
            known.iter().flat_map(|path| ["--known".into(), path.display().to_string()]).collect();
        replay_flags.extend(isolation.no_namespaces.then(|| "--no-namespaces".into()));
        replay_flags.extend(self.real_time.then(|| "--real-time".into()));
        let renderer = renderer.unwrap_or_default();
        let known = known.as_deref().map(Known::read).transpose()?.unwrap_or_default();
        let options = RunOptions {
            subject,
            renderer,
            federation,
            seed,
            known,
            jobs,
            keep,
            keeps_passing: self.keep_passing,
            real_time: self.real_time,
            replay_flags,
            ..crate::built_in::options()?
        };
        isolation.prepare([&options])?;
        Ok(options)
    }
}
