//! Tests against real programs. They are ignored by default: `.ci/run` installs the programs and
//! runs these where loopback is the only network.
#![cfg(test)]

#[path = "../support/mod.rs"]
mod support;
mod wrapped_collector;
