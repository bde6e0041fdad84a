//! `attributes`: changes the attributes of each log record, span or data point.

use byoo_contract::Signal;
use serde::Deserialize;

use super::actions::{Action, Actions};
use super::{Processor, Stage};
use crate::Batch;
use crate::config::{ConfigError, Node};
use crate::splice::{self, EachItem, Item, Packer};
use crate::telemetry::Meter;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    actions: Vec<Action>,
}

pub fn build(settings: &Node, _: Signal, _: &Meter) -> Result<Stage, ConfigError> {
    let actions = Actions::new(settings.read::<Settings>()?.actions);
    Ok(Stage::Edit(Box::new(Attributes(actions.map_err(|error| error.within("actions"))?))))
}

struct Attributes(Actions);

impl Processor for Attributes {
    fn process(&self, batch: Batch) -> Batch {
        let apply = |item: Item<'_>, out: &mut Packer<'_>| self.0.put_item(item, out);
        splice::edit(&batch, self.0.growth(), &mut EachItem(apply))
    }
}
