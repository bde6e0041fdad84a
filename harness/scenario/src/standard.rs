//! The cases that test a config with no scenario.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use byoo_config::Backend;
use byoo_contract::{Protocol, Signal};
use byoo_input::{Diagnostics, Located, Source};
use byoo_mocks::vendors::{Effect, Fault};
use byoo_mocks::workloads::kind_names;

use crate::case::{Case, REFERENCE_LIMIT};
use crate::check::{Check, Delivered, Shutdown};
use crate::own_config::{OwnConfig, Standard, unplaced};
use crate::recording::recording;
use crate::scenario::Scenario;
use crate::step::{Phase, PodAction, Step, Wait};
use crate::workload::{Amounts, Sending};

const SHORT_OUTAGE: Duration = Duration::from_secs(1);
const UNAVAILABLE: Effect = Effect::Status { status: 503, retry_after: None };
/// What a benchmark sends of each signal, unless it is told otherwise.
const MEASURED_ITEMS: u32 = 100_000;

/// A config to test, and what to test it with.
#[derive(Debug, Clone, Default)]
pub struct ConfigTest {
    /// The config's file.
    pub config: PathBuf,
    /// A file of the user's own items, which are sent after the generated ones.
    pub samples: Option<PathBuf>,
    /// The variables that the config is given.
    pub variables: BTreeMap<String, String>,
    /// The flags of `byoo run` that ask for this test.
    pub arguments: Vec<String>,
}

impl ConfigTest {
    /// Every kind of item over each protocol, an outage, a shutdown, and each of several endpoints
    /// down in turn.
    pub fn cases(&self) -> Result<Vec<Case>, Diagnostics> {
        // Each kind of point needs a series of four.
        let each_kind = |signal, times| Some(unplaced(kind_names(signal).len() as u32 * times));
        let healthy = self.case(Sending {
            logs: each_kind(Signal::Logs, 2),
            spans: each_kind(Signal::Traces, 2),
            points: each_kind(Signal::Metrics, 4),
            kinds: vec![unplaced("every".into())],
            ..Sending::default()
        })?;
        let Some(config) = healthy.own.as_ref().map(|own| own.collector.clone()) else {
            return Ok(Vec::new());
        };
        let variant = |name: &str, title: &str, steps: Vec<Step>| {
            let mut case = Case { name: format!("config/{name}"), ..healthy.clone() };
            (case.scenario.name, case.scenario.steps) =
                (title.into(), steps.into_iter().map(unplaced).collect());
            case
        };
        let fault = |backend: &Backend, lasts| {
            Step::Fault(Fault {
                endpoint: Some(backend.name.clone()),
                lasts,
                ..Fault::new(UNAVAILABLE)
            })
        };
        let mut cases =
            vec![variant("delivery", "every kind of item reaches each endpoint", Vec::new())];
        if !healthy.scenario.telemetry.is_empty() {
            if config.inlets.values().any(|inlet| inlet.ports.len() > 1) {
                let mut case = variant(
                    "grpc",
                    "the same holds for a workload that sends over gRPC",
                    Vec::new(),
                );
                case.scenario.workload.protocol = Protocol::Grpc;
                cases.push(case);
            }
            let fed = config.backends.iter().filter(|backend| backend.is_fed());
            let outages = fed.map(|backend| fault(backend, Some(SHORT_OUTAGE))).collect();
            cases.push(variant(
                "outage",
                "a short outage loses nothing and repeats nothing",
                outages,
            ));
            let steps = vec![Step::Send(Amounts::default()), Step::Pod(PodAction::Terminate)];
            let mut case = variant("shutdown", "a clean shutdown loses nothing", steps);
            case.scenario.expect.push(unplaced(Check::Shutdown(Shutdown::default())));
            cases.push(case);
        }
        for backend in
            config.backends.iter().filter(|backend| shares_items(backend, &config.backends))
        {
            let title = "the other endpoints get everything while this one is down";
            // The second half of the items shows whether the first is in its way.
            let mut send = healthy.scenario.workload.send.clone();
            let halve = |count: &mut Option<Located<u32>>| {
                let count = count.as_mut()?;
                let later = count.value / 2;
                count.value -= later;
                Some(later)
            };
            let later = Amounts {
                logs: halve(&mut send.logs),
                spans: halve(&mut send.spans),
                points: halve(&mut send.points),
                items: None,
            };
            let steps = vec![
                fault(backend, None),
                Step::Wait(Wait::Fault(Phase::Fired)),
                Step::Send(later),
            ];
            let mut case = variant(&format!("one-down/{}", backend.name), title, steps);
            case.scenario.workload.send = send;
            part_of(&mut case, |part| part.down = Some(backend.name.clone()));
            cases.push(case);
        }
        part_of(&mut cases[0], |part| part.is_first = true);
        Ok(cases)
    }

    /// One case of everyday items, to which a benchmark adds its load and its measurement.
    pub fn case_to_measure(&self) -> Result<Case, Diagnostics> {
        let mut case =
            self.case(Sending { items: Some(unplaced(MEASURED_ITEMS)), ..Sending::default() })?;
        case.name = "config/throughput".into();
        case.scenario.name = "everyday items reach each endpoint".into();
        Ok(case)
    }

    fn case(&self, mut send: Sending) -> Result<Case, Diagnostics> {
        let source = Source::read(&self.config, Source::YAML_LIMIT)?;
        let mut files = BTreeMap::from([(source.name().to_owned(), source.clone())]);
        if let Some(path) = &self.samples {
            let samples = Source::read(path, REFERENCE_LIMIT)?;
            recording(&samples)?;
            send.file = Some(unplaced(samples.name().into()));
            files.insert(samples.name().into(), samples);
        }
        let mut scenario = Scenario {
            config: Some(unplaced(source.name().into())),
            env: self.variables.clone(),
            expect: vec![unplaced(Check::Delivered(Delivered::default()))],
            ..Scenario::default()
        };
        scenario.workload.send = send;
        let standard = Some(Standard { arguments: self.arguments.clone(), ..Standard::default() });
        let own = Some(OwnConfig { standard, ..OwnConfig::attach(&source, &mut scenario)? });
        Ok(Case {
            name: String::new(),
            scenario,
            source,
            is_built_in: false,
            files: Arc::new(files),
            own,
        })
    }
}

fn part_of(case: &mut Case, change: impl FnOnce(&mut Standard)) {
    if let Some(part) = case.own.as_mut().and_then(|own| own.standard.as_mut()) {
        change(part);
    }
}

/// Whether another endpoint gets items of a signal that `backend` gets too.
fn shares_items(backend: &Backend, all: &[Backend]) -> bool {
    let gets = |backend: &Backend, signal| {
        backend.routes.get(signal).is_some_and(|route| route.flow.has_items)
    };
    let others = || all.iter().filter(|other| other.name != backend.name);
    Signal::ALL
        .iter()
        .any(|signal| gets(backend, signal) && others().any(|other| gets(other, signal)))
}
