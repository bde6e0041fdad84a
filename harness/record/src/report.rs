//! Renders a result for people and for CI.

pub mod bench;
mod case;
mod causes;
mod chart;
pub mod document;
pub mod html;
pub mod junit;
pub mod markdown;
pub mod run;
pub mod terminal;
