//! Chooses cases by the names and paths on a command line.

use std::collections::HashSet;
use std::path::Path;

use byoo_input::{Diagnostic, Diagnostics, nearest};
use byoo_scenario::{Case, load, matches};

use crate::built_in;

/// These run only when asked for, since they need a quiet machine or most of a minute.
const ON_REQUEST: [&str; 2] = ["throughput", "gate"];

/// The cases that `targets` name: each is a file, a folder, or a prefix of built-in names. With
/// no target, that is every built-in case but those that run on request.
pub fn select(targets: &[String]) -> Result<Vec<Case>, Diagnostics> {
    if targets.is_empty() {
        return Ok(built_in::cases("*")?
            .into_iter()
            .filter(|case| !ON_REQUEST.iter().any(|folder| matches(folder, &case.name)))
            .collect());
    }
    let (mut cases, mut mistakes) = (Vec::new(), Vec::new());
    for target in targets {
        let mut named = built_in::cases(target.split('/').next().unwrap_or_default())?;
        named.retain(|case| matches(target, &case.name));
        match (Path::new(target).exists(), named.is_empty()) {
            (false, false) => cases.extend(named),
            (false, true) => mistakes.push(no_such_target(target, &built_in::cases("*")?)),
            (true, true) => match load(Path::new(target)) {
                Ok(found) => cases.extend(found),
                Err(found) => mistakes.extend(found.iter().cloned()),
            },
            // Guessing could pass a user's scenarios without running them.
            (true, false) => mistakes.push(
                Diagnostic::new(format!(
                    "`{target}` is both a path and the name of built-in cases"
                ))
                .with_help(format!(
                    "write ./{target} for the path, or {target}/* for the built-in cases"
                )),
            ),
        }
    }
    let mut seen = HashSet::new();
    cases.retain(|case| seen.insert((case.name.clone(), case.is_built_in)));
    if mistakes.is_empty() { Ok(cases) } else { Err(mistakes.into()) }
}

fn no_such_target(target: &str, built_in: &[Case]) -> Diagnostic {
    let depth = target.split('/').count();
    let prefix = |case: &Case| case.name.split('/').take(depth).collect::<Vec<_>>().join("/");
    let prefixes: Vec<_> = built_in.iter().map(prefix).collect();
    let near = nearest(target, prefixes.iter().map(String::as_str)).unwrap_or_default();
    Diagnostic::new(format!("`{target}` is not a file, a folder or a built-in case"))
        .with_help(format!("did you mean `{near}`? `byoo list` shows every case"))
}
