//! Renders a run record for people and for programs.

pub mod terminal;
