//! What telemetry looks like to a tenant, how that changes, and the files that record it.

pub mod change;
pub mod diff;
pub mod fixture;
pub mod grouping;
pub mod inventory;
pub mod pairing;
pub mod policy;
pub mod queries;
pub mod reference;
pub mod snapshot;
