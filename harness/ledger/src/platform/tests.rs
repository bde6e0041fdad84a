use std::sync::Arc;
use std::time::Duration;

use byoo_contract::Provider;
use byoo_wire::exposition::Kind;
use byoo_wire::otlp::value::{attribute, text};
use byoo_wire::otlp::{Item, MetricKind, Origin};

use super::reading::Reading;
use super::*;

const NAME: &str = "DCGM_FI_PROF_SM_ACTIVE";
const FIRST: &[(&str, &str)] = &[("pod", "1-sr-x"), ("GPU_I_ID", "3")];
const SECOND: &[(&str, &str)] = &[("pod", "1-sr-x"), ("GPU_I_ID", "4")];

type Labels<'a> = &'a [(&'a str, &'a str)];

fn offer(tracker: &PlatformTracker, second: u64, series: &[(Labels, f64)]) {
    let own = |&(labels, value): &(Labels, f64)| OwnSeries {
        source: Source::Dcgm,
        family: NAME.into(),
        kind: Kind::Gauge,
        name: NAME.into(),
        labels: labels
            .iter()
            .chain(&[("UUID", "GPU-1")])
            .map(|&(k, v)| (k.into(), v.into()))
            .collect(),
        value,
    };
    tracker.offer(&series.iter().map(own).collect::<Vec<_>>());
    tracker.publish(Source::Dcgm, None, UNIX_EPOCH + Duration::from_secs(second));
}

fn tracking(series: &[(Labels, f64)]) -> PlatformTracker {
    let (backend, shape, changes) = Default::default();
    let provider = Provider::OtelCollector;
    let expected = Expectations { provider, backend, shape, changes, is_watched: true };
    let tracker = PlatformTracker::new(expected);
    offer(&tracker, 0, series);
    tracker
}

fn store(tracker: &PlatformTracker, name: &str, labels: Labels, reading: &Reading, second: u64) {
    let mut origin = Origin::default();
    origin.resource.attributes.push(attribute("service.name", text(Source::Dcgm.as_str())));
    let attributes = labels.iter().map(|&(key, value)| attribute(key, text(value))).collect();
    let metric = MetricKind { name: name.into(), ..MetricKind::default() };
    let body = reading.to_point(metric, attributes, [0, second * 1_000_000_000]);
    let at =
        Destination { name: "a".into(), provider: Provider::OtelCollector, signals: Vec::new() };
    assert!(tracker.claim(&at, &Record::Otlp(Item { origin: Arc::new(origin), body })));
}

fn gauge(tracker: &PlatformTracker, labels: Labels, value: f64) {
    store(tracker, NAME, labels, &Reading::Gauge(value), 1);
}

fn violations(tracker: &PlatformTracker) -> Vec<String> {
    let mut summary = LedgerSummary::default();
    tracker.close(&mut summary);
    let describe = |group: &Group| {
        format!("{} {} {}", group.count, group.outcome, group.field.as_ref().unwrap_or(&group.kind))
    };
    summary.groups.iter().map(describe).collect()
}

#[test]
fn up_alone_proves_nothing_and_a_repeat_does_no_harm() {
    let tracker = tracking(&[(FIRST, 0.5)]);
    store(&tracker, "up", &[], &Reading::Gauge(1.0), 1);
    assert!(!tracker.is_settled());
    assert_eq!(violations(&tracker), ["1 lost nvidia-dcgm-exporter gauge"]);
    gauge(&tracker, FIRST, 0.5);
    gauge(&tracker, FIRST, 0.5);
    assert!(tracker.is_settled() && violations(&tracker).is_empty());
}

#[test]
fn a_wrong_value_type_or_extra_label_is_an_alteration() {
    let with_uuid = [FIRST, &[("UUID", "GPU-1")]].concat();
    for (labels, reading, field) in [
        (FIRST, Reading::Gauge(0.6), "asDouble"),
        (FIRST, Reading::Counter(0.5), "sum"),
        (&with_uuid, Reading::Gauge(0.5), "UUID"),
    ] {
        let tracker = tracking(&[(FIRST, 0.5)]);
        store(&tracker, NAME, labels, &reading, 1);
        let violations = violations(&tracker);
        assert!(
            violations.len() == 1
                && violations[0].starts_with("1 altered")
                && violations[0].contains(field),
            "{violations:?}"
        );
    }
}

#[test]
fn a_neighbours_series_and_an_unlisted_name_are_unexpected() {
    let tracker = tracking(&[(FIRST, 0.5)]);
    gauge(&tracker, FIRST, 0.5);
    gauge(&tracker, &[("pod", "11-sr-x"), ("GPU_I_ID", "3")], 0.5);
    store(&tracker, "DCGM_FI_DEV_GPU_TEMP", FIRST, &Reading::Gauge(40.0), 1);
    assert_eq!(violations(&tracker), ["1 unexpected neighbour", "1 unexpected not-allowed"]);
}

#[test]
fn a_distinguishing_label_may_go_only_where_there_is_no_similar_series() {
    let (alone, pair) = (tracking(&[(FIRST, 0.5)]), tracking(&[(FIRST, 0.5), (SECOND, 0.5)]));
    gauge(&alone, &FIRST[..1], 0.5);
    gauge(&pair, &FIRST[..1], 0.5);
    assert!(violations(&alone).is_empty());
    assert_eq!(violations(&pair), ["2 altered identity"]);
}

#[test]
fn each_of_many_series_of_one_name_is_offered_once_and_has_its_own_value() {
    let pods: Vec<_> = (0..500).map(|number| format!("pod-{number}")).collect();
    let labels: Vec<_> = pods.iter().map(|pod| [("pod", pod.as_str())]).collect();
    let series: Vec<_> =
        labels.iter().zip(0..).map(|(labels, n)| (&labels[..], f64::from(n))).collect();
    let tracker = tracking(&series);
    offer(&tracker, 0, &series);
    for &(labels, value) in &series[1..] {
        gauge(&tracker, labels, value);
    }
    assert_eq!(tracker.report()[&Source::Dcgm].offered, 500);
    assert_eq!(violations(&tracker), ["1 lost nvidia-dcgm-exporter gauge"]);
}

#[test]
fn each_new_value_must_arrive_and_an_ended_series_must_stop() {
    let tracker = tracking(&[(FIRST, 0.5), (SECOND, 0.5)]);
    gauge(&tracker, FIRST, 0.5);
    offer(&tracker, 10, &[(FIRST, 0.9)]);
    gauge(&tracker, FIRST, 0.5);
    gauge(&tracker, SECOND, 0.5);
    assert_eq!(violations(&tracker), ["1 lost nvidia-dcgm-exporter gauge"]);
    gauge(&tracker, FIRST, 0.9);
    store(&tracker, NAME, SECOND, &Reading::Gauge(0.5), 11);
    assert_eq!(violations(&tracker), ["1 unexpected ended-series"]);
}

#[test]
fn nothing_may_arrive_while_federation_is_off() {
    let tracker = tracking(&[(FIRST, 0.5)]);
    tracker.publish(Source::Dcgm, Some(Diagnosis::new(Cause::FederationOff, "")), UNIX_EPOCH);
    gauge(&tracker, FIRST, 0.5);
    assert!(violations(&tracker).contains(&"1 unexpected federation-off".into()));
}
