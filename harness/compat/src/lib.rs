//! What telemetry looks like to a tenant, how two looks differ, and the files that record one.

pub mod change;
pub mod diff;
pub mod fixture;
pub mod inventory;
pub mod pairing;
pub mod policy;
pub mod queries;
pub mod reference;
pub mod snapshot;
