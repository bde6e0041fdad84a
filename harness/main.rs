//! The `byoo` command.

fn main() {}
