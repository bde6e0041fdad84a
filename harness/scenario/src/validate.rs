//! Finds the mistakes in a scenario that its types cannot rule out.

use byoo_contract::Signal;
use byoo_contract::screening::check_federation_target;
use byoo_input::{Diagnostic, Source, Span};
use byoo_mocks::workloads::{EXPOSED_HOST, EXPOSED_PORT, Generated, kind_names};
use bytesize::ByteSize;

use crate::case::Case;
use crate::scenario::{Scenario, Telemetry};
use crate::step::Step;
use crate::workload::{Amounts, MOST_REQUESTS};
use crate::{pages, validate_checks, validate_soak, validate_steps};

/// Limit: generated items in one key of `send`. Past it: exit code 2.
const MOST_ITEMS: u32 = 1_000_000_000;
/// A page of this many series stays within what the embedded pipeline reads.
/// Limit: `exposes.series`. Past it: exit code 2.
const MOST_SERIES: u32 = 500_000;
/// Limit: `exposes.pages`. Past it: exit code 2.
const MOST_PAGES: u32 = 600;
/// Limit: `send.body_size`. Past it: exit code 2.
const LONGEST_BODY: ByteSize = ByteSize::mib(16);

type Found = Vec<(Diagnostic, Span)>;

/// When the scenario is not whole, rules that span several keys would only echo its other
/// mistakes, so they wait.
pub fn scenario(scenario: &Scenario, source: &Source, is_whole: bool) -> Vec<Diagnostic> {
    let mut found = Found::new();
    telemetry(scenario, &mut found);
    sending(scenario, &mut found);
    if is_whole {
        traffic_has_endpoints(scenario, &mut found);
        exposing(scenario, &mut found);
        found.extend(cluster(scenario));
        found.extend(validate_steps::steps(scenario));
        let values =
            scenario.values.iter().filter_map(|values| Some((values.check().err()?, values.span)));
        found.extend(values.map(|(error, span)| (Diagnostic::new(error.to_string()), span)));
        found.extend(validate_checks::checks(scenario));
        found.extend(validate_soak::soak(scenario));
    }
    found.into_iter().map(|(mistake, span)| mistake.at(source, span)).collect()
}

/// A user's recording and pages are read now, so that a mistake in one is bad input too.
pub fn references(case: &Case) -> Vec<Diagnostic> {
    let recording = case.file(case.scenario.workload.send.file.as_ref());
    let in_recording = recording.and_then(|file| crate::recording::recording(file).err());
    in_recording.into_iter().chain(pages::validate_pages(case)).collect()
}

fn cluster(scenario: &Scenario) -> Option<(Diagnostic, Span)> {
    let span = scenario.follows_platform_at()?;
    if !scenario.attaches(Signal::Metrics) {
        return Some((Diagnostic::new("platform metrics need an endpoint for METRICS"), span));
    }
    let block = scenario.cluster.as_ref()?;
    let mistake = match block.spec().validate(scenario.workload.shape) {
        Err(error) => error.to_string(),
        Ok(()) => format!("`store.at`: {}", check_federation_target(&block.store.at).err()?),
    };
    Some((Diagnostic::new(mistake), span))
}

fn telemetry(scenario: &Scenario, found: &mut Found) {
    let mut attached = Vec::new();
    if let Some(expected) = scenario.expected.as_ref().filter(|_| scenario.config.is_none()) {
        found.push((
            Diagnostic::new("`expected` approves what a `config` does, and there is none"),
            expected.span,
        ));
    }
    for entry in scenario.telemetry.iter().filter(|entry| !entry.is_from_config) {
        let provider = entry.provider.value;
        for signal in entry.types.iter().filter(|signal| !provider.supports(signal.value)) {
            let taken: Vec<_> = provider.signals().iter().map(|signal| signal.as_str()).collect();
            let mistake = Diagnostic::new(format!("{provider} does not take {}", signal.value));
            found.push((mistake.with_help(format!("it takes {}", taken.join(", "))), signal.span));
        }
        for signal in entry.signals() {
            if attached.contains(&signal) && scenario.config.is_none() {
                let mistake =
                    Diagnostic::new(format!("a second endpoint is attached for {signal}"))
                        .with_help("a workload has one endpoint per signal; list `types` for each");
                found.push((mistake, entry.provider.span));
            }
            attached.push(signal);
        }
    }
}

fn sending(scenario: &Scenario, found: &mut Found) {
    let send = &scenario.workload.send;
    let over = |limit: &dyn std::fmt::Display| {
        Diagnostic::new(format!("this is more than the limit of {limit}"))
    };
    found.extend(
        send.counts()
            .filter(|count| count.value > MOST_ITEMS)
            .map(|count| (over(&MOST_ITEMS), count.span)),
    );
    let requests =
        send.requests.iter().chain(&send.sessions).filter(|count| count.value > MOST_REQUESTS);
    found.extend(requests.map(|count| (over(&MOST_REQUESTS), count.span)));
    let body = send.body_size.iter().filter(|size| size.value > LONGEST_BODY);
    found.extend(body.map(|size| (over(&LONGEST_BODY), size.span)));

    let generated = send
        .counts()
        .map(|place| place.span)
        .chain(send.kinds.iter().map(|place| place.span))
        .next();
    let [requests, sessions] =
        [&send.requests, &send.sessions].map(|count| count.as_ref().map(|count| count.span));
    let command = scenario.workload.command.as_ref();
    if let Some(empty) = command.filter(|words| words.first().is_none_or(String::is_empty)) {
        found.push((Diagnostic::new("a command starts with a program"), empty.span));
    }
    let items = generated.or(send.file.as_ref().map(|file| file.span));
    let sources = [items, requests, sessions, command.map(|words| words.span)];
    if let Some(span) = sources.into_iter().flatten().nth(1) {
        found.push((
            Diagnostic::new(
                "a workload has a `command`, or sends `requests`, `sessions`, or generated items and a `file`, not two of those",
            ),
            span,
        ));
    }

    let mut names = vec!["every"];
    names.extend(Signal::ALL.iter().flat_map(|&signal| kind_names(signal)));
    for kind in
        send.kinds.iter().filter(|kind| !names.iter().any(|name| name.eq_ignore_ascii_case(kind)))
    {
        found.push((Diagnostic::unknown("kind of item", kind, &names), kind.span));
    }
}

fn exposing(scenario: &Scenario, found: &mut Found) {
    let Some(exposes) = &scenario.workload.exposes else { return };
    let mistake = if exposes.series.get() > MOST_SERIES || exposes.pages.get() > MOST_PAGES {
        format!("the limits are {MOST_SERIES} series and {MOST_PAGES} pages")
    } else if scenario.config.is_none() {
        format!(
            "no rendered config scrapes a workload; give a `config` that scrapes {EXPOSED_HOST}:{EXPOSED_PORT}"
        )
    } else if !scenario.attaches(Signal::Metrics) {
        "no endpoint is attached for METRICS".into()
    } else {
        return;
    };
    found.push((Diagnostic::new(mistake), exposes.span));
}

fn traffic_has_endpoints(scenario: &Scenario, found: &mut Found) {
    let send = &scenario.workload.send;
    let attached: Vec<_> = scenario.telemetry.iter().flat_map(Telemetry::signals).collect();
    let mut amounts: Vec<(Amounts, Span)> =
        send.counts().next().map(|count| (send.amounts(), count.span)).into_iter().collect();
    for step in &scenario.steps {
        if let Step::Send(more) = &step.value {
            amounts.push((*more, step.span));
            if send.counts().next().is_none() {
                let mistake = Diagnostic::new("this step needs a workload that generates items");
                found.push((
                    mistake.with_help("set `workload.send.items`, if only to 0"),
                    step.span,
                ));
            }
        }
    }
    if let ([], Some(kind)) = (&amounts[..], send.kinds.first()) {
        found.push((Diagnostic::new("say how many `items` to generate"), kind.span));
    }
    for (amounts, span) in amounts {
        for &signal in Signal::ALL {
            if !attached.contains(&signal) && amounts.named_for(signal).is_some() {
                found
                    .push((Diagnostic::new(format!("no endpoint is attached for {signal}")), span));
            } else if attached.contains(&signal) && amounts.of(signal) > 0 && !send.kinds.is_empty()
            {
                let mistake = Generated::new(signal, 0, &send.kinds(), 0, 0).err();
                found.extend(
                    mistake
                        .map(|mistake| (Diagnostic::new(mistake.to_string()), send.kinds[0].span)),
                );
            }
        }
    }
}
