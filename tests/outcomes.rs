//! An example of every outcome. The match has no wildcard, so a new outcome needs one too.
#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

use byoo::internal::{default_options, judge_baseline, judge_cost, judge_relative};
use byoo_checks::{
    EndpointLog, History, Interruption, Observation, ProgramFailure, Reference, Reply, Shortage,
    judge, leaks,
};
use byoo_contract::platform_metrics::Source;
use byoo_contract::{Provider, SecretValue, Signal};
use byoo_input::Span;
use byoo_ledger::comparison::{self, ChangeKind, StreamEffects};
use byoo_ledger::platform::{Cause, Diagnosis, SourceReport};
use byoo_ledger::{Destination, Group, ItemOutcome, LedgerSummary};
use byoo_mocks::pki::BadCertificate;
use byoo_mocks::vendors::{Effect, Exchange, Record, Refusal};
use byoo_mocks::workloads::stream_sessions;
use byoo_record::{CaseRecord, Comparison, Finding, Interval, Measurement, Outcome, Ratios};
use byoo_runner::Runner;
use byoo_scenario::{Approved, Case, ConfigTest, Plan, RunOptions, from_source};
use byoo_subject::{Config, Exit, PodError, PodHistory, RenderError, WrittenFile};
use byoo_wire::otlp::proto::NumberDataPoint;
use byoo_wire::otlp::value::{attribute, text};
use byoo_wire::otlp::{Body, Item, MetricKind, MetricPoint, Point};
use serde_json::json;

const BACKEND: &str = "https://a.test";
const SECRET: &str = "a-token-of-the-tenant";

fn case(yaml: &str) -> Case {
    from_source("example", &byoo_input::Source::new("example.yaml", yaml)).unwrap()
}

fn destination() -> Arc<Destination> {
    let (provider, signals) = (Provider::OtelCollector, Signal::ALL.to_vec());
    Arc::new(Destination { name: "backend".into(), provider, signals })
}

/// A history in which ten items were sent, and all arrived.
fn healthy() -> History {
    let mut history = History::default();
    let counts = &mut history.ledger.counts;
    (counts.attempted, counts.acknowledged, counts.delivered) = (10, 10, 10);
    history.ledger.by_signal.insert(Signal::Logs, history.ledger.counts);
    let points = stream_sessions(1, 1).unwrap().into_iter();
    history.stored.records.extend(points.map(|point| (destination(), Record::Otlp(point))));
    history.secrets.add(&SecretValue::Text(SECRET.into()));
    let on = |port| json!({ "endpoint": format!("0.0.0.0:{port}"), "path": "/health" });
    let page = json!({ "pull": { "exporter": { "prometheus": { "port": 18888 } } } });
    let rendered = Config(json!({
        "receivers": { "otlp": { "protocols": { "grpc": on(14357), "http": on(14358) } } },
        "extensions": { "health_check": on(13133) },
        "service": { "extensions": ["health_check"], "telemetry": { "metrics": { "readers": [page] } } },
    }));
    history.pod = Some(PodHistory { rendered, ..PodHistory::default() });
    history
}

/// The findings of one `check`, once `spoil` has changed a healthy history.
fn checked(check: &str, spoil: impl FnOnce(&mut History)) -> Vec<Finding> {
    let case = case(&format!("{{ telemetry: [provider: OTEL_COLLECTOR], expect: [{check}] }}"));
    let mut history = healthy();
    for (endpoint, record) in &history.stored.records {
        history.tallies.add_record(&case.scenario.expect, &endpoint.name, record, true);
    }
    spoil(&mut history);
    judge(&Plan::of(&case, &Arc::new(default_options().unwrap())), &history).findings.to_vec()
}

/// The findings for a config that routes logs to `endpoint`.
fn of_config(
    endpoint: &str,
    approved: Option<Approved>,
    spoil: impl FnOnce(&mut History),
) -> Vec<Finding> {
    let config = json!({
        "receivers": { "otlp": { "protocols": { "http": {} } } },
        "connectors": { "routing": {} },
        "exporters": { "otlp_http": { "endpoint": endpoint } },
        "service": { "pipelines": {
            "logs": { "receivers": ["otlp"], "exporters": ["routing"] },
            "logs/out": { "receivers": ["routing"], "exporters": ["otlp_http"] },
        } },
    });
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, config.to_string()).unwrap();
    let mut case = ConfigTest { config: file.path().into(), ..ConfigTest::default() }
        .cases()
        .unwrap()
        .remove(0);
    case.own.as_mut().unwrap().approved = approved.unwrap_or_default();
    let mut history = healthy();
    spoil(&mut history);
    judge(&Plan::of(&case, &Arc::new(default_options().unwrap())), &history).findings.to_vec()
}

fn with_reference(spoil: impl FnOnce(&mut Reference, (String, Signal))) -> Vec<Finding> {
    let mut reference = Reference::default();
    spoil(&mut reference, ("a.test:443".into(), Signal::Logs));
    of_config(BACKEND, None, |history| history.reference = Some(Ok(Arc::new(reference))))
}

fn after(spoil: impl FnOnce(&mut History)) -> Vec<Finding> {
    checked("delivered: {}", spoil)
}

fn unmet(check: &str) -> Vec<Finding> {
    checked(check, |_| {})
}

fn one_item(outcome: ItemOutcome) -> Vec<Finding> {
    let group = Group { count: 1, ..Group::new(outcome, Signal::Logs, "log") };
    after(|history| history.ledger.add(group))
}

fn too_few(outcome: ItemOutcome) -> Vec<Finding> {
    unmet(&format!("delivered: {{ {outcome}: {{ min: 1 }} }}"))
}

fn observed(observation: Observation) -> Vec<Finding> {
    after(|history| history.steps.push((Span::default(), observation)))
}

fn interrupted(interruption: Interruption) -> Vec<Finding> {
    after(|history| history.interruption = Some(interruption))
}

fn pod(check: &str, spoil: impl FnOnce(&mut PodHistory)) -> Vec<Finding> {
    checked(check, |history| spoil(history.pod.as_mut().unwrap()))
}

fn exited(code: i32, seconds_after_sigterm: Option<u64>) -> Vec<Finding> {
    let after_sigterm = seconds_after_sigterm.map(Duration::from_secs);
    let (status, was_signalled) = (ExitStatus::from_raw(code << 8), after_sigterm.is_some());
    let check = if was_signalled { "shutdown: { within: 5s }" } else { "delivered: {}" };
    pod(check, |pod| pod.exits.push(Exit { status, after_sigterm, was_signalled }))
}

fn source(check: &str, offered: usize, cause: Option<Cause>, up: u8) -> Vec<Finding> {
    let obstacle = cause.map(|cause| Diagnosis::new(cause, ""));
    let report = SourceReport { offered, obstacle, up: [up].into(), has_arrived: false };
    checked(check, |history| history.platform = [(Source::Dcgm, report)].into())
}

fn request() -> Exchange {
    let begun = Exchange::new(Some(Signal::Logs), None);
    Exchange { status: Some(200), items: 1, plain_bytes: 2000, ..begun }
}

fn refused(retryable: bool) -> Exchange {
    Exchange { refusal: Some(Refusal { reason: "no".into(), retryable }), ..request() }
}

fn requests(check: &str, exchanges: Vec<Exchange>) -> Vec<Finding> {
    let endpoint = EndpointLog { destination: destination(), exchanges };
    checked(check, |history| history.endpoints.push(endpoint))
}

fn audited(mode: u32, copy_outside: &str) -> Vec<Finding> {
    let file = |is_in_secrets_folder, content: &str| WrittenFile {
        path: "file".into(),
        is_in_secrets_folder,
        mode,
        content: content.into(),
    };
    observed(Observation::Audited(vec![file(true, SECRET), file(false, copy_outside)]))
}

fn render_refusal(why: &str) -> Interruption {
    Interruption::Pod(PodError::Render(RenderError::Refused(why.into())))
}

fn too_slow(harness_was_the_limit: bool) -> Vec<Finding> {
    let measured = Some(Measurement { harness_was_the_limit, ..Measurement::default() });
    checked("performance: { min_items_per_second: 1 }", |history| history.measured = measured)
}

/// Six rounds in which the candidate costs `low` and `high` times the baseline's CPU in turn.
fn costing(low: f64, high: f64) -> Comparison {
    let round = |cost: f64| Measurement {
        items_per_cpu_second: 1.0 / cost,
        peak_memory_bytes: 1,
        wire_bytes_per_item: 1.0,
        ..Measurement::default()
    };
    Comparison::of(vec![round(1.0); 6], [round(low), round(high)].repeat(3))
}

fn relative(comparison: &Comparison) -> Vec<Finding> {
    let limits = serde_json::from_value(json!({ "min_items_per_cpu_second": 1 })).unwrap();
    judge_relative(&limits, comparison.ratios.as_ref())
}

fn kept_nowhere() -> Vec<Finding> {
    let options = RunOptions { keep: Some("/dev/null".into()), ..default_options().unwrap() };
    let (case, runtime) = (case("steps: [call: { get: /none }]"), byoo::internal::runtime());
    let record = runtime.unwrap().block_on(Runner::new(options).run_case(&case)).record;
    record.findings[1..].to_vec()
}

#[expect(clippy::too_many_lines, reason = "one arm for each outcome")]
fn example(outcome: Outcome) -> Vec<Finding> {
    let dcgm_missing = "platform: { all_missing: not-scraped }";
    match outcome {
        Outcome::Refused => one_item(ItemOutcome::Refused),
        Outcome::Indeterminate => one_item(ItemOutcome::Indeterminate),
        Outcome::Lost => one_item(ItemOutcome::Lost),
        Outcome::Late => after(|history| {
            let mut earlier = LedgerSummary::default();
            earlier.add(Group { count: 1, ..Group::new(ItemOutcome::Lost, Signal::Logs, "log") });
            history.ledger_at_deadline = Some(earlier);
        }),
        Outcome::Duplicated => one_item(ItemOutcome::Duplicated),
        Outcome::Altered => one_item(ItemOutcome::Altered),
        Outcome::Rejected => one_item(ItemOutcome::Rejected),
        Outcome::Unexpected => one_item(ItemOutcome::Unexpected),
        Outcome::TooFewDelivered => unmet("delivered: { at_least: 11 }"),
        Outcome::TooFewRefused => too_few(ItemOutcome::Refused),
        Outcome::TooFewIndeterminate => too_few(ItemOutcome::Indeterminate),
        Outcome::TooFewLost => too_few(ItemOutcome::Lost),
        Outcome::TooFewDuplicated => too_few(ItemOutcome::Duplicated),
        Outcome::TooFewAltered => too_few(ItemOutcome::Altered),
        Outcome::TooFewRejected => too_few(ItemOutcome::Rejected),
        Outcome::TooFewUnexpected => too_few(ItemOutcome::Unexpected),
        Outcome::MatchedNothing => unmet("retries: {}"),
        Outcome::Attribute => unmet("attribute: { key: other }"),
        Outcome::Metric => unmet("metric: { name: sessions.duration, series: 99 }"),
        Outcome::NotPreserved => checked("preserved: {}", |history| {
            history.own_metrics = Some("otelcol_size 1\n".into());
            history.stored.records.clear();
        }),
        Outcome::Counters => checked("counters: {}", |history| history.own_metrics = None),
        Outcome::SourceMissing => source("platform: {}", 1, Some(Cause::NotScraped), 1),
        Outcome::SourcePresent => source(dcgm_missing, 1, None, 1),
        Outcome::SourceEmpty => source("platform: {}", 0, None, 1),
        Outcome::Up => source("platform: {}", 1, None, 0),
        Outcome::NotRetried => requests("retries: {}", vec![refused(true)]),
        Outcome::ResentRefused => requests("retries: {}", vec![refused(false), request()]),
        Outcome::IgnoredRetryAfter => {
            let asked = Exchange { retry_after: Some(Duration::from_hours(1)), ..refused(true) };
            requests("retries: {}", vec![asked, request()])
        }
        Outcome::IgnoredBadCertificate => {
            let fault = Some(Effect::Certificate(BadCertificate::Expired));
            requests("delivered: {}", vec![Exchange { fault, ..request() }])
        }
        Outcome::RequestTooLarge => requests("request_size: { at_most: 1 kB }", vec![request()]),
        Outcome::StrayEgress => after(|history| history.strays.push("other.test:443".into())),
        Outcome::SecretInLog => pod("delivered: {}", |pod| pod.log = SECRET.into()),
        Outcome::SecretInRequest => after(|history| {
            let head =
                http::Request::post(format!("/?key={SECRET}")).body(()).unwrap().into_parts().0;
            history.leaks.extend(leaks(&history.secrets, Some(&destination()), &head, b""));
        }),
        Outcome::ForbiddenText => unmet("never: { matches: ^sessions.duration$ }"),
        Outcome::SecretFileMode => audited(0o644, ""),
        Outcome::SecretOutsideFolder => audited(0o600, SECRET),
        Outcome::NotRotated => {
            observed(Observation::Rotated { recovered: false, connection_closed: false })
        }
        Outcome::PortClosed => {
            observed(Observation::Rotated { recovered: true, connection_closed: true })
        }
        Outcome::NotRestarted => observed(Observation::Restarted(false)),
        Outcome::Crashed => exited(0, None),
        Outcome::SlowShutdown => exited(0, Some(6)),
        Outcome::UncleanShutdown => exited(1, Some(1)),
        Outcome::NotPrinted => unmet("printed: { saying: ready }"),
        Outcome::Scrape => {
            let step = serde_json::from_value(json!({ "port": 1, "has": { "a": 1 } })).unwrap();
            observed(Observation::Scraped(step, Some("a 2\n".into())))
        }
        Outcome::WrongPort => pod("delivered: {}", |pod| pod.rendered["receivers"] = json!({})),
        Outcome::InvalidConfig => {
            pod("delivered: {}", |pod| pod.validation.refusal = Some("no".into()))
        }
        Outcome::LacksComponent => {
            pod("delivered: {}", |pod| pod.validation.lacks.push("debug".into()))
        }
        Outcome::Misconfigured => of_config("https://a.test/v1/logs", None, |_| {}),
        Outcome::NotAsApproved => {
            of_config(BACKEND, Some(Approved::In("a".into(), Arc::default())), |_| {})
        }
        Outcome::NotApproved => of_config(BACKEND, Some(Approved::Unwritten("a".into())), |_| {}),
        Outcome::NothingToFollow => of_config("no address", None, |_| {}),
        Outcome::NoReference => {
            of_config(BACKEND, None, |history| history.reference = Some(Err("failed".into())))
        }
        Outcome::StoredNothing => with_reference(|reference, stream| {
            reference.effects.insert(stream, StreamEffects::default());
        }),
        Outcome::Unsteady => with_reference(|reference, stream| {
            reference.unsteady.insert(
                stream,
                comparison::Cause { signal: Signal::Logs, kind: ChangeKind::Missing, field: None },
            );
        }),
        Outcome::SentNothing => {
            let (program, output) = Default::default();
            interrupted(Interruption::Program(ProgramFailure::SentNothing { program, output }))
        }
        Outcome::ProgramFailed => interrupted(Interruption::Program(ProgramFailure::Failed {
            why: "it crashed".into(),
            output: String::new(),
        })),
        Outcome::Rendered => unmet("not_rendered: { saying: why }"),
        Outcome::OtherRefusal => checked("not_rendered: { saying: why }", |history| {
            history.interruption = Some(render_refusal("another reason"));
        }),
        Outcome::Deployed => observed(Observation::Deployed),
        Outcome::NotDeployed => interrupted(Interruption::NotDeployed("no image".into())),
        Outcome::WrongReply => {
            let call = serde_json::from_value(json!({ "get": "/" })).unwrap();
            let reply = Reply { status: http::StatusCode::NOT_FOUND, text: String::new() };
            observed(Observation::Called(call, reply))
        }
        Outcome::WrongInstall => {
            observed(Observation::Installed { expected: "why".into(), error: None })
        }
        Outcome::NoSpan => {
            let (span, service) = ("reconcile".into(), "nvca".into());
            observed(Observation::AgentSpan { span, service, arrived: false })
        }
        Outcome::Performance => too_slow(false),
        Outcome::Relative => relative(&costing(2.0, 2.1)),
        Outcome::CostsMore => judge_cost(&costing(1.2, 1.21)),
        Outcome::DidNotStart => {
            interrupted(Interruption::Pod(PodError::NeverHealthy(Duration::ZERO)))
        }
        Outcome::Unsupported => interrupted(Interruption::Pod(PodError::Unsupported("x".into()))),
        Outcome::NotRendered => interrupted(render_refusal("why")),
        Outcome::NotIsolated => interrupted(Interruption::Pod(PodError::NotIsolated("x".into()))),
        Outcome::NotScaled => interrupted(Interruption::Pod(PodError::NotScaled("x".into()))),
        Outcome::IgnoredSetting => interrupted(Interruption::IgnoredSetting("x".into())),
        Outcome::TimedOut => interrupted(Interruption::TimedOut),
        Outcome::NeverHappened => observed(Observation::Waited(false)),
        Outcome::FaultNeverFired => observed(Observation::FaultFired(false)),
        Outcome::OwnMetricsUnsettled => after(|history| history.own_series_are_missing = true),
        Outcome::TooManyRecords => {
            checked("preserved: {}", |history| history.stored.overflowed = true)
        }
        Outcome::NotMeasured => unmet("performance: {}"),
        Outcome::HarnessLimited => too_slow(true),
        Outcome::NoBaseline => unmet("relative: { max_wire_bytes: 1 }"),
        Outcome::BaselineFailed => {
            let findings = one_item(ItemOutcome::Lost).into();
            judge_baseline(&CaseRecord { findings, ..CaseRecord::default() })
        }
        Outcome::TooNoisy => relative(&costing(0.5, 2.0)),
        Outcome::CouldNotRun => interrupted(Interruption::Testbed("no socket".into())),
        Outcome::HarnessStalled => checked("delivered: { at_least: 11 }", |history| {
            history.shortage = Some(Shortage::Time(Duration::from_secs(5)));
        }),
        Outcome::HarnessCrashed => interrupted(Interruption::Panicked("a bug".into())),
        Outcome::CouldNotKeep => kept_nowhere(),
    }
}

#[test]
fn a_healthy_history_has_no_finding() {
    assert_eq!(unmet("delivered: {}"), []);
}

#[test]
fn each_outcome_has_a_meaning_and_an_example_that_gives_only_it() {
    for &outcome in Outcome::ALL {
        let mut found: Vec<_> = example(outcome).iter().map(|finding| finding.outcome).collect();
        found.dedup();
        assert_eq!(found, [outcome]);
        assert!(outcome.meaning().ends_with('.'), "{outcome}");
    }
}

fn outcomes(findings: &[Finding]) -> Vec<&'static str> {
    findings.iter().map(|finding| finding.outcome.as_str()).collect()
}

#[test]
fn a_source_may_be_missing_only_for_the_stated_cause_and_up_must_agree() {
    let found = |check, cause, up| outcomes(&source(&format!("platform: {check}"), 9, cause, up));
    let not_scraped = "{ missing: { nvidia-dcgm-exporter: not-scraped } }";
    assert!(found("{}", None, 1).is_empty());
    assert!(found(not_scraped, Some(Cause::NotScraped), 1).is_empty());
    assert_eq!(found(not_scraped, Some(Cause::OldStack), 1), ["source-missing"]);
    assert_eq!(found(not_scraped, None, 1), ["source-present"]);
    assert_eq!(found("{ missing: { nvca: not-scraped } }", None, 1), ["matched-nothing"]);
    assert_eq!(found("{ all_missing: unreachable }", Some(Cause::Unreachable), 1), ["up"]);
    assert!(found("{ all_missing: unreachable }", Some(Cause::Unreachable), 0).is_empty());
}

#[test]
fn a_slow_harness_excuses_a_rate_but_not_a_cost() {
    let found = |rate, harness_was_the_limit| {
        let measured = Measurement {
            items_per_second: rate,
            items_per_cpu_second: rate,
            harness_was_the_limit,
            ..Measurement::default()
        };
        let floors = "performance: { min_items_per_second: 10, min_items_per_cpu_second: 10 }";
        outcomes(&checked(floors, |history| history.measured = Some(measured)))
    };
    assert!(found(10.0, true).is_empty());
    assert_eq!(found(9.0, false), ["performance", "performance"]);
    assert_eq!(found(9.0, true), ["harness-limited", "performance"]);
}

#[test]
fn a_ratio_is_judged_by_its_whole_interval() {
    let same = Interval { estimate: 1.0, low: 0.9, high: 1.1 };
    let ratios = Ratios { items_per_cpu_second: same, peak_memory: same, wire_bytes: same };
    let limits =
        json!({ "min_items_per_cpu_second": 4, "max_peak_memory": 1.05, "max_wire_bytes": 1.2 });
    let found = |ratios| judge_relative(&serde_json::from_value(limits.clone()).unwrap(), ratios);
    assert_eq!(outcomes(&found(Some(&ratios))), ["relative", "too-noisy"]);
    assert_eq!(outcomes(&found(None)), ["no-baseline"]);
}

/// What `preserved` says when these gauges arrive, and the subject's page has `otelcol_size`.
fn policy_violations(arrived: &[(&str, &[(&str, &str)])]) -> Vec<String> {
    let gauge = |&(name, labels): &(&str, &[(&str, &str)])| {
        let attributes = labels.iter().map(|&(key, value)| attribute(key, text(value))).collect();
        let metric = Arc::new(MetricKind { name: name.into(), ..MetricKind::default() });
        let point = Point::Gauge(NumberDataPoint { attributes, ..NumberDataPoint::default() });
        let body = Body::Point(MetricPoint { metric, point });
        (destination(), Record::Otlp(Item { origin: Arc::default(), body }))
    };
    let findings = checked("preserved: {}", |history| {
        history.own_metrics = Some("otelcol_size{kind=\"a\"} 1\nhttp_requests 1\n".into());
        history.stored.records = arrived.iter().map(gauge).collect();
    });
    findings.into_iter().map(|finding| finding.message).collect()
}

#[test]
fn only_documented_transformations_are_preserved() {
    let labels: &[_] = &[("kind", "a"), ("origin", "nvcf-byoo")];
    let (whole, found) = (("otelcol_size", labels), policy_violations);
    assert_eq!(found(&[whole, ("up", &[])]), [""; 0]);
    assert_eq!(found(&[]), ["otelcol_size: removed"]);
    assert_eq!(found(&[whole, ("otelcol_old_size", labels)]), ["otelcol_old_size: added"]);
    assert_eq!(
        found(&[("otelcol_size_total", labels)]),
        ["otelcol_size: renamed to otelcol_size_total"]
    );
    assert_eq!(
        found(&[(whole.0, &[("kind", "a"), ("x", "y")])]),
        ["otelcol_size: gained the label x"]
    );
    assert_eq!(
        found(&[(whole.0, &[("kind", "b")])]),
        ["otelcol_size: lost kind=\"a\" and gained kind=\"b\""]
    );
}
