//! Decides whether a command's pods get namespaces.

use byoo_scenario::RunOptions;
use byoo_subject::{Renderer, StoreKind, container, namespaces};

use super::exit::Failure;

/// How subjects are kept from the machine.
#[derive(Debug, Clone, Copy, clap::Args)]
pub struct Isolation {
    /// Runs subjects on this machine's own network, as a script that calls a container engine needs
    #[arg(long, env = "BYOO_NO_NAMESPACES", value_parser = clap::builder::FalseyValueParser::new())]
    pub no_namespaces: bool,
}

impl Isolation {
    /// Prepares this process for all of `runs`. It must be called before any thread is started.
    pub fn prepare<'a>(
        self,
        runs: impl IntoIterator<Item = &'a RunOptions>,
    ) -> Result<(), Failure> {
        let has_image = |run: &RunOptions| {
            run.subject.is_image() || matches!(run.federation, StoreKind::Image(_))
        };
        let runs: Vec<_> = runs.into_iter().collect();
        let has_two_renderers = |run: &&RunOptions| {
            run.subject.sidecar().is_some() && run.renderer != Renderer::BuiltIn
        };
        if runs.iter().any(has_two_renderers) {
            return Err(Failure::bad_input(
                "a sidecar renders its own config, so it takes no renderer",
            ));
        }
        // An engine's containers are on the machine's network, whatever ours is.
        if runs.into_iter().any(has_image) {
            container::require_engine().map_err(Failure::could_not_run)?;
        } else if !self.no_namespaces {
            namespaces::enter()?;
        }
        Ok(())
    }
}
