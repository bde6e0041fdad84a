use std::sync::Arc;

use byoo_contract::{Provider, Signal};
use byoo_mocks::vendors::{Record, Refusal, Sink};
use byoo_mocks::workloads::{Exposed, Generated, Kinds, Reply, Traffic};
use byoo_record::Counts;
use byoo_wire::otlp::value::{any, attribute, text};
use byoo_wire::otlp::{Body, Item};
use proptest::prelude::*;

use crate::summary::ranges;
use crate::*;

struct Fixture {
    ledger: Arc<Ledger>,
    items: Arc<SignalLedger>,
    vendor: Arc<dyn Sink>,
}

fn destination(signal: Signal) -> Arc<Destination> {
    let (name, provider) = ("vendor".into(), Provider::OtelCollector);
    Arc::new(Destination { name, provider, signals: vec![signal] })
}

impl Fixture {
    fn new(signal: Signal) -> Self {
        Self::at(Provider::OtelCollector, signal, &Kinds::Every)
    }

    fn at(provider: Provider, signal: Signal, kinds: &Kinds) -> Self {
        let traffic = Arc::new(Generated::new(signal, 100, kinds, 1, 1_800_000_000).unwrap());
        let ledger = Ledger::new(false);
        let items = ledger.open(SignalLedger::new(provider, traffic, Changes::default()));
        Self { vendor: ledger.sink(destination(signal)), ledger, items }
    }

    fn send(&self, id: u32, reply: &Reply) {
        self.items.attempt(id..id + 1);
        self.items.answer(id..id + 1, reply);
    }

    fn record(&self, id: u32, change: impl FnOnce(&mut Item)) -> Vec<Record> {
        let mut item = Traffic::item(self.items.traffic(), id);
        change(&mut item);
        vec![Record::Otlp(item)]
    }
}

#[test]
fn every_kind_of_item_matches_itself_in_any_attribute_order() {
    for &signal in Signal::ALL {
        let case = Fixture::new(signal);
        for id in 0..100 {
            case.send(id, &Reply::Acknowledged);
            assert!(!case.ledger.is_settled());
            case.vendor.stored(case.record(id, |item| item.attributes_mut().reverse()));
        }
        assert!(case.ledger.is_settled());
        let expected =
            Counts { attempted: 100, acknowledged: 100, delivered: 100, ..Counts::default() };
        assert_eq!(case.ledger.close().counts, expected);
    }
}

#[test]
fn an_alteration_names_its_field() {
    type Change = fn(&mut Item);
    let changes: [(&str, Change); 4] = [
        ("body", |item| {
            let Body::Log(log) = &mut item.body else { unreachable!() };
            log.body = Some(any(text("other")));
        }),
        ("attributes.extra", |item| item.attributes_mut().push(attribute("extra", text("")))),
        ("attributes.model", |item| {
            let model = item.attributes()[1].clone();
            item.attributes_mut().push(model);
        }),
        ("scope.version", |item| Arc::make_mut(&mut item.origin).scope.version.clear()),
    ];
    for (field, change) in changes {
        let case = Fixture::new(Signal::Logs);
        case.send(0, &Reply::Acknowledged);
        case.vendor.stored(case.record(0, change));
        let groups = case.ledger.close().groups;
        let [group] = &groups[..] else { panic!("{groups:?}") };
        assert_eq!((group.outcome, group.field.as_deref()), (ItemOutcome::Altered, Some(field)));
    }
}

#[test]
fn an_item_at_another_signals_endpoint_is_unexpected_and_still_lost() {
    let case = Fixture::new(Signal::Logs);
    case.send(7, &Reply::Acknowledged);
    case.ledger.sink(destination(Signal::Traces)).stored(case.record(7, |_| {}));
    let groups = case.ledger.close().groups;
    let found: Vec<_> = groups.iter().map(|group| (group.outcome, ranges(&group.ids))).collect();
    assert_eq!(found, [(ItemOutcome::Lost, "7".into()), (ItemOutcome::Unexpected, "7".into())]);
}

#[test]
fn ids_print_as_ranges() {
    assert_eq!(ranges(&[1, 2, 3, 7, 9, 10].into()), "1-3, 7, 9-10");
    assert!(ranges(&(0..100).step_by(2).collect()).ends_with("20, 22, and 38 more"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::with_cases(64) })]

    /// Each item gets a reply (none: it was never sent), a number of arrivals and maybe a rejection.
    #[test]
    fn counts_agree_with_a_model(outcomes in prop::collection::vec((0..4_u8, 0..3_u64, prop::bool::ANY), 1..100)) {
        let case = Fixture::new(Signal::Traces);
        let mut model = Counts::default();
        for (id, (reply, arrivals, is_rejected)) in (0..).zip(outcomes) {
            let reply = [None, Some(Reply::Acknowledged), Some(Reply::Refused("full".into())), Some(Reply::Indeterminate("reset".into()))][usize::from(reply)].clone();
            if let Some(reply) = &reply {
                case.send(id, reply);
            }
            if is_rejected {
                case.vendor.refused(case.record(id, |_| {}), &Refusal { reason: "400".into(), retryable: false });
            }
            (0..arrivals).for_each(|_| case.vendor.stored(case.record(id, |_| {})));

            let arrived = u64::from(arrivals > 0);
            model.attempted += u64::from(reply.is_some());
            model.duplicated += u64::from(reply.is_some() && arrivals > 1);
            match reply {
                None => model.unexpected += arrivals,
                Some(Reply::Refused(_)) => (model.refused, model.unexpected) = (model.refused + 1, model.unexpected + arrived),
                Some(Reply::Indeterminate(_)) => (model.indeterminate, model.delivered) = (model.indeterminate + 1, model.delivered + arrived),
                Some(Reply::Acknowledged) => {
                    model.acknowledged += 1;
                    model.delivered += arrived;
                    *(if is_rejected { &mut model.rejected } else { &mut model.lost }) += 1 - arrived;
                }
            }
        }
        prop_assert_eq!(case.ledger.close().counts, model);
    }
}

#[test]
fn an_alteration_hides_neither_a_repeat_nor_a_missing_record() {
    let kinds = Kinds::Named(vec!["histogram".into()]);
    let outcomes = |provider, copies| {
        let case = Fixture::at(provider, Signal::Metrics, &kinds);
        case.send(0, &Reply::Acknowledged);
        let alter = |item: &mut Item| item.attributes_mut().push(attribute("extra", text("x")));
        (0..copies).for_each(|_| case.vendor.stored(case.record(0, alter)));
        let groups = case.ledger.close().groups.into_iter();
        groups.map(|group| (group.outcome, group.field)).collect::<Vec<_>>()
    };
    assert!(outcomes(Provider::OtelCollector, 2).contains(&(ItemOutcome::Duplicated, None)));
    // Over remote write a histogram's point is several samples.
    assert!(
        outcomes(Provider::Prometheus, 1).contains(&(ItemOutcome::Altered, Some("records".into())))
    );
}

#[test]
fn a_pages_label_may_be_deleted_or_overwritten_only_as_declared() {
    let page = || Exposed::new(1.try_into().unwrap(), 1.try_into().unwrap(), 1, 1_800_000_000);
    let altered = |declared: &Changes, made: &Changes| {
        let tracker = ExposedTracker::new(page(), declared, Arc::default());
        tracker.begin();
        tracker.next_page();
        let stored = Record::Otlp(made.apply(page().item(0)).unwrap());
        assert!(tracker.claim(&destination(Signal::Metrics), &stored));
        let mut summary = LedgerSummary::default();
        tracker.close(&mut summary);
        summary.groups.pop().and_then(|group| group.field)
    };
    let [none, mut delete, mut upsert] = <[Changes; 3]>::default();
    delete.attributes.delete.push("user".into());
    upsert.attributes.upsert.insert("model".into(), "hidden".into());
    for (changes, field) in [(delete, "attributes.user"), (upsert, "attributes.model")] {
        assert_eq!(altered(&changes, &changes), None);
        assert_eq!(altered(&changes, &none).as_deref(), Some(field));
        assert_eq!(altered(&none, &changes).as_deref(), Some(field));
    }
}
