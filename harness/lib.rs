//! A conformance and simulation test harness for Bring Your Own Observability.
