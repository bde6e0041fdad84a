//! Renders a record for people and for programs.
//! Every format is drawn from one [`Document`].

use byoo_probe::{ProbeRecord, report as probe};
use byoo_record::report::document::Document;
use byoo_record::report::{html, junit, markdown, run, terminal};
use byoo_record::{RunRecord, Verdict};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::gate::record::GateRecord;
use crate::gate::report as gate;

/// The version of the JSON form of a [`Report`]. Keys may be added without changing it.
pub const FORMAT: u32 = 1;

/// A command's result, as `--format json` prints it and `byoo report` reads it.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    /// The version of this format.
    pub format: u32,
    /// The result.
    #[serde(flatten)]
    pub record: Record,
}

/// The record of one command.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "command", rename_all = "lowercase")]
pub enum Record {
    /// From `byoo run`.
    Run(RunRecord),
    /// From `byoo bench`.
    Bench(RunRecord),
    /// From `byoo probe`.
    Probe(ProbeRecord),
    /// From `byoo gate`.
    Gate(Box<GateRecord>),
}

impl Record {
    /// A saved record with its verdict worked out from its parts, unless it has none.
    pub fn judged_again(mut self) -> Option<Self> {
        let has_parts = match &mut self {
            Self::Run(run) | Self::Bench(run) => !run.cases.is_empty(),
            Self::Probe(probe) => {
                probe.judge();
                !probe.signals.is_empty()
            }
            Self::Gate(gate) => {
                gate.conclude();
                !gate.reasons.is_empty()
            }
        };
        has_parts.then_some(self)
    }
}

impl From<Record> for Report {
    fn from(record: Record) -> Self {
        Self { format: FORMAT, record }
    }
}

impl Report {
    fn document(&self) -> Document {
        match &self.record {
            Record::Run(record) => run::document(record),
            Record::Bench(record) => Document { command: "bench", ..run::document(record) },
            Record::Probe(record) => probe::document(record),
            Record::Gate(record) => gate::document(record),
        }
    }

    /// The verdict.
    pub fn verdict(&self) -> Verdict {
        match &self.record {
            Record::Run(record) | Record::Bench(record) => record.verdict(),
            Record::Probe(record) => record.verdict,
            Record::Gate(record) => record.verdict,
        }
    }

    /// For a terminal, with colour codes.
    pub fn text(&self, is_verbose: bool) -> String {
        let document = self.document();
        if is_verbose {
            terminal::verbose(&document).to_string()
        } else {
            terminal::text(&document).to_string()
        }
    }

    /// One page that needs no other file.
    pub fn html(&self) -> String {
        html::page(&self.document())
    }

    /// A summary for a pull request.
    pub fn markdown(&self) -> String {
        markdown::summary(&self.document()).to_string()
    }

    /// JUnit XML, in which an inconclusive case is an error rather than a failure.
    pub fn junit(&self) -> Result<String, quick_junit::SerializeError> {
        junit::xml(&self.document())
    }
}
