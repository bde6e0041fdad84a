//! `resource`: changes the attributes of each resource.

use byoo_contract::Signal;
use byoo_wire::protobuf::{Writer, child, children, fields};
use serde::Deserialize;

use super::actions::{Action, Actions};
use super::{Processor, Stage};
use crate::Batch;
use crate::config::{ConfigError, Node};
use crate::telemetry::Meter;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    attributes: Vec<Action>,
}

pub fn build(settings: &Node, _: Signal, _: &Meter) -> Result<Stage, ConfigError> {
    let actions = Actions::new(settings.read::<Settings>()?.attributes);
    Ok(Stage::Edit(Box::new(Resource(actions.map_err(|error| error.within("attributes"))?))))
}

struct Resource(Actions);

impl Processor for Resource {
    fn process(&self, batch: Batch) -> Batch {
        let mut out = Vec::with_capacity(batch.bytes.len() + self.0.growth() + 8);
        for group in children(&batch.bytes, 1) {
            out.put_message_near(1, group.len(), |out| {
                let resource = child(group, 1);
                out.put_message_near(1, resource.len(), |out| self.0.write(resource, 1, out));
                for field in fields(group).filter(|field| field.number != 1) {
                    out.extend_from_slice(field.raw);
                }
            });
        }
        Batch { bytes: out.into(), ..batch }
    }
}
