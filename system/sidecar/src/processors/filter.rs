//! `filter`: drops metrics by name, and any item by an OTTL condition.

mod condition;
mod parse;

use byoo_contract::Signal;
use byoo_wire::protobuf::child;
use condition::{Condition, Surroundings};
use serde::Deserialize;

use super::matching::{MatchType, Names};
use super::{Processor, Stage};
use crate::Batch;
use crate::config::{ConfigError, Node};
use crate::splice::{self, Editor, Item, Level, Packer};
use crate::telemetry::{Counter, Meter};

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Settings {
    /// No condition that is implemented can fail, so every mode behaves alike.
    #[serde(rename = "error_mode")]
    _error_mode: Option<ErrorMode>,
    metric_conditions: Vec<String>,
    log_conditions: Vec<String>,
    trace_conditions: Vec<String>,
    metrics: Metrics,
    logs: Logs,
    traces: Traces,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum ErrorMode {
    Ignore,
    Silent,
    Propagate,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Metrics {
    include: Option<Selection>,
    exclude: Option<Selection>,
    metric: Vec<String>,
    datapoint: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Logs {
    log_record: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Traces {
    span: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Selection {
    match_type: MatchType,
    metric_names: Vec<String>,
}

pub fn build(settings: &Node, signal: Signal, meter: &Meter) -> Result<Stage, ConfigError> {
    let settings: Settings = settings.read()?;
    let mut conditions = Vec::new();
    for (key, of, context, texts) in [
        ("metric_conditions", Signal::Metrics, "", &settings.metric_conditions),
        ("metrics::metric", Signal::Metrics, "metric", &settings.metrics.metric),
        ("metrics::datapoint", Signal::Metrics, "datapoint", &settings.metrics.datapoint),
        ("log_conditions", Signal::Logs, "", &settings.log_conditions),
        ("logs::log_record", Signal::Logs, "log", &settings.logs.log_record),
        ("trace_conditions", Signal::Traces, "", &settings.trace_conditions),
        ("traces::span", Signal::Traces, "span", &settings.traces.span),
    ] {
        for (index, text) in texts.iter().enumerate() {
            let parsed = parse::condition(text, of, context);
            let condition = parsed.map_err(|error| error.within(index).within(key))?;
            conditions.extend((of == signal).then_some(condition));
        }
    }
    let names = |selection: Option<Selection>| {
        let listed = selection.filter(|chosen| !chosen.metric_names.is_empty());
        listed.map(|chosen| Names::new(chosen.match_type, chosen.metric_names)).transpose()
    };
    let noun = match signal {
        Signal::Logs => "logs",
        Signal::Metrics => "datapoints",
        Signal::Traces => "spans",
    };
    Ok(Stage::Edit(Box::new(Filter {
        include: names(settings.metrics.include)?,
        exclude: names(settings.metrics.exclude)?,
        conditions,
        dropped: meter.relabelled("filter").counter(
            &format!("otelcol_processor_filter_{noun}_filtered"),
            "Items that a filter dropped.",
        ),
    })))
}

struct Filter {
    include: Option<Names>,
    exclude: Option<Names>,
    conditions: Vec<Condition>,
    dropped: Counter,
}

impl Processor for Filter {
    fn process(&self, batch: Batch) -> Batch {
        let kept =
            splice::edit(&batch, 0, &mut Walk { filter: self, around: Surroundings::default() });
        self.dropped.add(batch.items - kept.items);
        kept
    }
}

struct Walk<'a> {
    filter: &'a Filter,
    around: Surroundings<'a>,
}

impl<'a> Editor<'a> for Walk<'a> {
    fn enter(&mut self, level: Level, container: &'a [u8]) -> bool {
        match level {
            Level::Resource => self.around.resource = child(container, 1),
            Level::Scope => self.around.scope = child(container, 1),
            Level::Data => {}
            Level::Metric => {
                self.around.metric = container;
                let Filter { include, exclude, .. } = self.filter;
                return include.as_ref().is_none_or(|names| names.has_metric(container))
                    && !exclude.as_ref().is_some_and(|names| names.has_metric(container));
            }
        }
        true
    }

    fn item(&mut self, item: Item<'a>, out: &mut Packer<'_>) {
        if !self.filter.conditions.iter().any(|condition| condition.holds(&self.around, item)) {
            out.keep(item);
        }
    }
}
