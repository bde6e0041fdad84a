//! `byoo list`, and the flags that choose cases.

use std::process::ExitCode;

use byoo_record::Shard;
use byoo_record::report::terminal::{FAINT, HEADING, inert};
use byoo_scenario::Case;
use serde_json::json;

use super::exit::Failure;
use super::output::Format;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  byoo list delivery/splunk\n  byoo list --coverage")]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Lists each rule of the specification, with the cases that check it
    #[arg(long)]
    coverage: bool,
    /// The form of standard output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(clap::Args)]
pub struct Selection {
    /// Scenario files, folders, or prefixes of built-in names in which `*` is any one part
    /// [default: every built-in case but `throughput`]
    #[arg(value_name = "NAME|PATH")]
    targets: Vec<String>,
    /// Only the cases whose names start with this
    #[arg(long, value_name = "NAME")]
    case: Option<String>,
    /// Only the Kth of N equal shares of the cases
    #[arg(long, value_name = "K/N", value_parser = shard)]
    pub shard: Option<Shard>,
}

fn shard(text: &str) -> Result<Shard, &'static str> {
    match text.split_once('/').map(|(k, n)| (k.parse(), n.parse())) {
        Some((Ok(number), Ok(of))) if (1..=of).contains(&number) => Ok(Shard { number, of }),
        _ => Err("a shard is K/N, with K from 1 to N"),
    }
}

impl Selection {
    /// The names of the built-in cases and of all in the targets, chosen or not.
    pub fn every_name(&self) -> Result<Vec<String>, Failure> {
        let all = [crate::built_in::cases("*")?, crate::selection::select(&self.targets)?];
        Ok(all.into_iter().flatten().map(|case| case.name).collect())
    }

    /// The chosen cases.
    pub fn cases(&self) -> Result<Vec<Case>, Failure> {
        self.narrow(crate::selection::select(&self.targets)?, |case| &case.name)
    }

    /// Applies `--case` and `--shard`. Choosing nothing is a mistake, never a pass.
    pub fn narrow<T>(
        &self,
        all: impl IntoIterator<Item = T>,
        name: impl Fn(&T) -> &str,
    ) -> Result<Vec<T>, Failure> {
        let Shard { number, of } = self.shard.unwrap_or(Shard { number: 1, of: 1 });
        let is_named = |it: &T| {
            self.case.as_ref().is_none_or(|prefix| byoo_scenario::matches(prefix, name(it)))
        };
        let chosen: Vec<_> =
            all.into_iter().filter(is_named).skip(number - 1).step_by(of).collect();
        if chosen.is_empty() {
            return Err(Failure::bad_input("no case is left after `--case` and `--shard`"));
        }
        Ok(chosen)
    }
}

pub fn run(args: &Args) -> Result<ExitCode, Failure> {
    let cases = args.selection.cases()?;
    if args.coverage {
        return print_coverage(&cases, args.format).map(|()| ExitCode::SUCCESS);
    }
    let entry = |case: &Case| {
        let cells: Vec<_> = case.cells().collect();
        let (scenario, file) = (&case.scenario, case.source.name());
        json!({ "name": case.name, "title": scenario.name, "file": file, "cells": cells, "covers": scenario.covers })
    };
    let width = cases.iter().map(|case| case.name.len()).max().unwrap_or(0);
    let text = std::fmt::from_fn(|f| {
        cases.iter().try_for_each(|case| {
            writeln!(f, "{:width$}  {FAINT}{}{FAINT:#}", case.name, inert(&case.scenario.name))
        })
    });
    args.format.print(&json!({ "cases": cases.iter().map(entry).collect::<Vec<_>>() }), text)?;
    Ok(ExitCode::SUCCESS)
}

fn print_coverage(cases: &[Case], format: Format) -> Result<(), Failure> {
    let rules = crate::coverage::coverage(cases)?;
    let text = std::fmt::from_fn(|f| {
        for of_page in rules.chunk_by(|a, b| a.page == b.page) {
            writeln!(f, "{HEADING}{}{HEADING:#}", of_page[0].page)?;
            for rule in of_page {
                let checked_by = match &rule.cases[..] {
                    [] => "no case".into(),
                    [only] => (*only).to_owned(),
                    [first, rest @ ..] => format!("{first} and {} more", rest.len()),
                };
                writeln!(f, "  {}: {}\n    {FAINT}{checked_by}{FAINT:#}", rule.id, rule.text)?;
            }
        }
        Ok(())
    });
    format.print(&json!({ "rules": rules }), text)
}
