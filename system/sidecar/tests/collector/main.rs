//! The embedded pipeline as a process, between a sender and a scripted vendor.
#![cfg(test)]

mod configuration;
mod delivery;
mod limits;
mod parity;
mod processing;
mod support;
