//! The files that are built into the executable, so that it needs no checkout.

use std::path::PathBuf;

use byoo_compat::policy::Policy;
use byoo_input::Diagnostics;
use byoo_scenario::{Case, DEFAULT_SEED, RunOptions, load_embedded, matches};

#[derive(rust_embed::Embed)]
#[folder = "scenarios"]
struct Scenarios;

/// The built-in cases in the top folders that `folder` matches, which is `*` for all of them.
pub fn cases(folder: &str) -> Result<Vec<Case>, Diagnostics> {
    let names = Scenarios::iter().filter(|name| matches(folder, name));
    load_embedded(|name| Some(Scenarios::get(name)?.data), names.map(|name| PathBuf::from(&*name)))
}

/// The documented transformations.
pub fn policy() -> Result<Policy, Diagnostics> {
    Policy::parse(include_str!("../../../golden/transformations.yaml"))
}

/// The settings of a run that is given no flags.
pub fn options() -> Result<RunOptions, Diagnostics> {
    Ok(RunOptions { seed: DEFAULT_SEED, policy: policy()?, ..RunOptions::default() })
}
