//! Tests against real programs. They are ignored by default: `.ci/run` installs the programs and
//! runs these where loopback is the only network.
#![cfg(test)]

mod applications;
mod backend;
mod capacity;
mod catalogue;
mod configs;
mod curl;
mod exporters;
mod gate;
mod image;
mod parity;
mod platform;
mod pod;
mod pod_files;
mod probe;
mod sidecar;
mod stores;
#[path = "../support/mod.rs"]
mod support;
mod upstream;
mod validation;
mod wrapped_collector;
