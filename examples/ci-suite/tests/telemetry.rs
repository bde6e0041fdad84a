//! Runs this crate's scenarios and some built-in ones, each case as a test of its own.

fn main() -> std::process::ExitCode {
    byoo::test_scenarios(&["tests/scenarios", "delivery/servicenow"])
}
