//! The files that are built into the executable, so that it needs no checkout.

use byoo_compat::policy::Policy;
use byoo_input::Diagnostics;

/// The documented transformations.
pub fn policy() -> Result<Policy, Diagnostics> {
    Policy::parse(include_str!("../../../golden/transformations.yaml"))
}
