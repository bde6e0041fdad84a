//! A configuration with every component built and checked, and nothing started.

use std::path::Path;

use byoo_contract::Signal;
use indexmap::IndexMap;
use serde::Deserialize;

use crate::config::{ConfigError, Node, expand, read_file};
use crate::extensions::{self, Extension};
use crate::outputs::{self, Output};
use crate::processors::{self, Stage};
use crate::receivers::{self, Receiver};
use crate::telemetry::{self, Meter};

pub struct Plan {
    pub receivers: IndexMap<String, Box<dyn Receiver>>,
    pub pipelines: Vec<Pipeline>,
    pub outputs: IndexMap<(String, Signal), Output>,
    /// Those that the service enables.
    pub extensions: IndexMap<String, Extension>,
    pub telemetry: telemetry::Settings,
    pub meter: Meter,
}

pub struct Pipeline {
    pub signal: Signal,
    pub receivers: Vec<String>,
    pub stages: Vec<(String, Stage)>,
    pub exporters: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PipelineSettings {
    receivers: Vec<String>,
    #[serde(default)]
    processors: Vec<String>,
    exporters: Vec<String>,
}

/// The components that one section defines, each with its factory.
struct Section<F> {
    name: &'static str,
    components: IndexMap<String, (F, Node)>,
}

impl<F: Copy> Section<F> {
    fn take(
        root: &mut Node,
        name: &'static str,
        known: &[(&[&str], F)],
    ) -> Result<Self, ConfigError> {
        let components = root.take_entries(name)?.into_iter().map(|(id, settings)| {
            let kind = id.split('/').next().unwrap_or_default();
            let Some((_, factory)) = known.iter().find(|(names, _)| names.contains(&kind)) else {
                let names: Vec<_> = known.iter().map(|(names, _)| names[0]).collect();
                let problem = format!(
                    "unknown type: {kind:?} is not implemented; these are: {}",
                    names.join(", ")
                );
                return Err(ConfigError::at(&id, problem).within(name));
            };
            Ok((id, (*factory, settings)))
        });
        Ok(Self { name, components: components.collect::<Result<_, _>>()? })
    }

    fn build<T>(
        &self,
        id: &str,
        build: impl FnOnce(F, &Node) -> Result<T, ConfigError>,
    ) -> Result<T, ConfigError> {
        let outcome = match self.components.get(id) {
            Some((factory, settings)) => build(*factory, settings),
            None => Err(ConfigError::new("`service` uses it, but it is not defined")),
        };
        outcome.map_err(|error| error.within(id).within(self.name))
    }

    /// Checks each component that is not `used`: it must suit some signal.
    fn check_unused<T>(
        &self,
        used: impl Fn(&String) -> bool,
        build: impl Fn(F, &Node, Signal) -> Result<T, ConfigError>,
    ) -> Result<(), ConfigError> {
        self.components.keys().filter(|id| !used(id)).try_for_each(|id| {
            let suits =
                |signal| self.build(id, |factory, node| build(factory, node, signal)).map(drop);
            suits(Signal::Metrics)
                .or_else(|error| suits(Signal::Logs).or(suits(Signal::Traces)).map_err(|_| error))
        })
    }
}

impl Plan {
    /// Reads a file, with this process's environment.
    pub fn load(path: &Path) -> Result<Self, ConfigError> {
        Self::new(Self::read(path)?)
    }

    /// The file, with its references expanded.
    pub fn read(path: &Path) -> Result<Node, ConfigError> {
        let path =
            path.to_str().and_then(|text| text.strip_prefix("file:")).map_or(path, Path::new);
        let mut root = Node::from_yaml(&read_file(path)?)?;
        expand(&mut root, &|name| std::env::var(name).ok())?;
        Ok(root)
    }

    pub fn new(mut root: Node) -> Result<Self, ConfigError> {
        let receivers = Section::take(&mut root, "receivers", receivers::FACTORIES)?;
        let processors = Section::take(&mut root, "processors", processors::FACTORIES)?;
        let exporters = Section::take(&mut root, "exporters", &outputs::factories())?;
        let extensions = Section::take(&mut root, "extensions", extensions::FACTORIES)?;
        let service = root.take("service").unwrap_or_default();
        root.finish()?;
        let (enabled, pipelines, telemetry) =
            read_service(service).map_err(|error| error.within("service"))?;

        let mut plan = Self {
            receivers: IndexMap::new(),
            pipelines: Vec::new(),
            outputs: IndexMap::new(),
            extensions: IndexMap::new(),
            telemetry,
            meter: Meter::default(),
        };
        for id in enabled {
            plan.extensions.insert(id.clone(), extensions.build(&id, |build, node| build(node))?);
        }
        for (signal, pipeline) in pipelines {
            for id in &pipeline.receivers {
                plan.receivers.insert(id.clone(), receivers.build(id, |build, node| build(node))?);
            }
            let mut stages = Vec::new();
            for id in pipeline.processors {
                let meter = plan.meter.with("processor", &id);
                let stage = processors.build(&id, |build, node| build(node, signal, &meter))?;
                stages.push((id, stage));
            }
            let batched = stages.iter().any(|(_, stage)| matches!(stage, Stage::Batch(_)));
            for id in &pipeline.exporters {
                let output = exporters.build(id, |factory, node| {
                    let output = factory.build(node.clone(), signal, &plan.extensions)?;
                    let waits = matches!(&output, Output::Queued(it) if it.shared.synchronous);
                    let problem = "making senders wait for the vendor is not implemented; \
                                   enable the queue without `wait_for_result`, or add `batch`";
                    ConfigError::unless(batched || !waits, "sending_queue", problem)
                        .map(|()| output)
                })?;
                plan.outputs.insert((id.clone(), signal), output);
            }
            let PipelineSettings { receivers, exporters, .. } = pipeline;
            plan.pipelines.push(Pipeline { signal, receivers, stages, exporters });
        }

        let stages = || plan.pipelines.iter().flat_map(|pipeline| &pipeline.stages);
        receivers
            .check_unused(|id| plan.receivers.contains_key(id), |build, node, _| build(node))?;
        extensions
            .check_unused(|id| plan.extensions.contains_key(id), |build, node, _| build(node))?;
        processors.check_unused(
            |id| stages().any(|(used, _)| used == id),
            |build, node, signal| build(node, signal, &Meter::default()),
        )?;
        exporters.check_unused(
            |id| plan.outputs.keys().any(|(used, _)| used == id),
            |factory, node, signal| {
                // Its authenticator need not be enabled.
                let mut node = node.clone();
                node.take("auth");
                factory.build(node, signal, &plan.extensions)
            },
        )?;
        Ok(plan)
    }
}

type ServiceSettings = (Vec<String>, Vec<(Signal, PipelineSettings)>, telemetry::Settings);

fn read_service(mut service: Node) -> Result<ServiceSettings, ConfigError> {
    let pipelines = service.take_entries("pipelines")?.into_iter().map(|(id, node)| {
        read_pipeline(&id, &node).map_err(|error| error.within(&id).within("pipelines"))
    });
    let pipelines = pipelines.collect::<Result<Vec<_>, _>>()?;
    ConfigError::unless(!pipelines.is_empty(), "pipelines", "at least one is needed")?;
    let telemetry = telemetry::Settings::read(service.take("telemetry").unwrap_or_default());
    let telemetry = telemetry.map_err(|error| error.within("telemetry"))?;
    let extensions = service.take_as("extensions")?;
    service.finish().map(|()| (extensions, pipelines, telemetry))
}

fn read_pipeline(id: &str, node: &Node) -> Result<(Signal, PipelineSettings), ConfigError> {
    let signal = id.split('/').next().unwrap_or_default().parse().map_err(ConfigError::new)?;
    let mut pipeline: PipelineSettings = node.read()?;
    for (key, ids) in
        [("receivers", &mut pipeline.receivers), ("exporters", &mut pipeline.exporters)]
    {
        ConfigError::unless(!ids.is_empty(), key, "at least one is needed")?;
        ids.sort();
        ids.dedup();
    }
    Ok((signal, pipeline))
}
