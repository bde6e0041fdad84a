//! The `byoo` command, run as a user runs it.
#![cfg(test)]

mod bad_input;
mod bench;
mod causes;
mod chaos;
mod cleanup;
mod config_endpoints;
mod config_example;
mod control_plane;
mod evidence;
mod first_release;
mod gate;
mod gate_candidates;
mod known;
mod outage;
mod own_config;
mod platform;
mod probe;
mod providers;
mod reference;
mod reports;
mod run;
mod scaled_time;
mod security;
mod setup;
mod sidecar;
mod sidecar_subjects;
mod soak;
#[path = "../support/mod.rs"]
mod support;
mod tenant;
