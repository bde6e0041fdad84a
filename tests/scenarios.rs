//! The built-in scenarios, each case as a test of its own.

fn main() -> std::process::ExitCode {
    byoo::test_scenarios(&[])
}
