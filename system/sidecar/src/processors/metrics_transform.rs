//! `metrics_transform`: adds labels to the points of chosen metrics.

use byoo_contract::Signal;
use serde::Deserialize;

use super::actions::{Action, Actions};
use super::matching::{MatchType, Names};
use super::{Processor, Stage};
use crate::Batch;
use crate::config::{ConfigError, Node};
use crate::splice::{self, Editor, Item, Level, Packer};
use crate::telemetry::Meter;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    #[serde(default)]
    transforms: Vec<TransformSettings>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TransformSettings {
    include: String,
    #[serde(default)]
    match_type: MatchType,
    #[serde(rename = "action")]
    _action: Update,
    operations: Vec<Operation>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Update {
    Update,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Operation {
    #[serde(rename = "action")]
    _action: AddLabel,
    new_label: String,
    new_value: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum AddLabel {
    AddLabel,
}

pub fn build(settings: &Node, signal: Signal, _: &Meter) -> Result<Stage, ConfigError> {
    if signal != Signal::Metrics {
        return Err(ConfigError::new("it takes only metrics"));
    }
    let transforms = settings.read::<Settings>()?.transforms.into_iter().enumerate();
    let transforms = transforms.map(|(index, settings)| {
        Transform::new(settings).map_err(|error| error.within(index).within("transforms"))
    });
    Ok(Stage::Edit(Box::new(Transforms(transforms.collect::<Result<_, _>>()?))))
}

struct Transforms(Vec<Transform>);

struct Transform {
    metrics: Names,
    labels: Actions,
}

impl Transform {
    fn new(settings: TransformSettings) -> Result<Self, ConfigError> {
        let complete = settings.operations.iter().all(|operation| !operation.new_value.is_empty());
        ConfigError::unless(complete, "operations", "`add_label` needs a `new_value`")?;
        let labels = settings
            .operations
            .into_iter()
            .map(|operation| Action::insert(operation.new_label, operation.new_value));
        Ok(Self {
            metrics: Names::new(settings.match_type, vec![settings.include])?,
            labels: Actions::new(labels.collect()).map_err(|error| error.within("operations"))?,
        })
    }
}

impl Processor for Transforms {
    fn process(&self, batch: Batch) -> Batch {
        self.0.iter().fold(batch, |batch, transform| {
            splice::edit(&batch, transform.labels.growth(), &mut Walk { transform, chosen: false })
        })
    }
}

struct Walk<'t> {
    transform: &'t Transform,
    chosen: bool,
}

impl Editor<'_> for Walk<'_> {
    fn enter(&mut self, level: Level, container: &[u8]) -> bool {
        if level == Level::Metric {
            self.chosen = self.transform.metrics.has_metric(container);
        }
        true
    }

    fn item(&mut self, item: Item<'_>, out: &mut Packer<'_>) {
        if self.chosen { self.transform.labels.put_item(item, out) } else { out.keep(item) }
    }
}
