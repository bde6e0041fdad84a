//! The `byoo` command, run as a user runs it.
#![cfg(test)]

mod bad_input;
mod cleanup;
mod providers;
mod run;
#[path = "../support/mod.rs"]
mod support;
