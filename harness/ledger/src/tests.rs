use byoo_mocks::workloads::{Generated, Kinds, Reply, Traffic};
use byoo_record::Counts;
use byoo_wire::otlp::value::{any, attribute, text};
use byoo_wire::otlp::{Body, Item};
use proptest::prelude::*;

use super::*;

struct Bench {
    ledger: Arc<Ledger>,
    account: Arc<SignalLedger>,
    vendor: Arc<dyn Sink>,
}

fn address(signal: Signal) -> Arc<Destination> {
    Arc::new(Destination {
        name: "vendor".into(),
        provider: Provider::OtelCollector,
        signals: vec![signal],
    })
}

impl Bench {
    fn new(signal: Signal) -> Self {
        let traffic = Generated::new(signal, 100, &Kinds::Every, 1, 1_800_000_000).unwrap();
        let ledger = Ledger::new(false);
        let account = ledger.open(SignalLedger::new(
            Provider::OtelCollector,
            Arc::new(traffic),
            Changes::default(),
        ));
        Self { vendor: ledger.sink(address(signal)), ledger, account }
    }

    fn send(&self, id: u32, reply: &Reply) {
        self.account.attempt(id..id + 1);
        self.account.answer(id..id + 1, reply);
    }

    fn record(&self, id: u32, change: impl FnOnce(&mut Item)) -> Vec<Record> {
        let mut item = Traffic::item(self.account.traffic(), id);
        change(&mut item);
        vec![Record::Otlp(item)]
    }
}

#[test]
fn every_kind_of_item_matches_itself_in_any_attribute_order() {
    for &signal in Signal::ALL {
        let bench = Bench::new(signal);
        for id in 0..100 {
            bench.send(id, &Reply::Acknowledged);
            assert!(!bench.ledger.is_settled());
            bench.vendor.stored(bench.record(id, |item| item.attributes_mut().reverse()));
        }
        assert!(bench.ledger.is_settled());
        let expected =
            Counts { attempted: 100, acknowledged: 100, delivered: 100, ..Counts::default() };
        assert_eq!(bench.ledger.close().counts, expected);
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
        let bench = Bench::new(Signal::Logs);
        bench.send(0, &Reply::Acknowledged);
        bench.vendor.stored(bench.record(0, change));
        let groups = bench.ledger.close().groups;
        assert_eq!(groups.len(), 1);
        assert_eq!(
            (groups[0].outcome, groups[0].field.as_deref()),
            (ItemOutcome::Altered, Some(field))
        );
    }
}

#[test]
fn an_item_at_another_signals_endpoint_is_unexpected_and_still_lost() {
    let bench = Bench::new(Signal::Logs);
    bench.send(7, &Reply::Acknowledged);
    bench.ledger.sink(address(Signal::Traces)).stored(bench.record(7, |_| {}));
    let found: Vec<_> =
        bench.ledger.close().groups.iter().map(|it| (it.outcome, ranges(&it.ids))).collect();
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
    fn counts_agree_with_a_model(fates in prop::collection::vec((0..4_u8, 0..3_u64, prop::bool::ANY), 1..100)) {
        let bench = Bench::new(Signal::Traces);
        let mut model = Counts::default();
        for (id, (reply, arrivals, is_rejected)) in (0..).zip(fates) {
            let reply = [None, Some(Reply::Acknowledged), Some(Reply::Refused("full".into())), Some(Reply::Indeterminate("reset".into()))][usize::from(reply)].clone();
            if let Some(reply) = &reply {
                bench.send(id, reply);
            }
            if is_rejected {
                bench.vendor.refused(bench.record(id, |_| {}), &Refusal { reason: "400".into(), retryable: false });
            }
            (0..arrivals).for_each(|_| bench.vendor.stored(bench.record(id, |_| {})));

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
        prop_assert_eq!(bench.ledger.close().counts, model);
    }
}

#[test]
fn an_alteration_hides_neither_a_repeat_nor_a_missing_record() {
    let kinds = Kinds::Named(vec!["histogram".into()]);
    let fates = |provider, copies| {
        let traffic = Generated::new(Signal::Metrics, 1, &kinds, 1, 1_800_000_000).unwrap();
        let ledger = Ledger::new(false);
        let account =
            ledger.open(SignalLedger::new(provider, Arc::new(traffic), Changes::default()));
        account.attempt(0..1);
        account.answer(0..1, &Reply::Acknowledged);
        let mut altered = account.traffic().item(0);
        altered.attributes_mut().push(attribute("extra", text("x")));
        ledger.sink(address(Signal::Metrics)).stored(vec![Record::Otlp(altered); copies]);
        ledger.close().groups.into_iter().map(|it| (it.outcome, it.field)).collect::<Vec<_>>()
    };
    assert!(fates(Provider::OtelCollector, 2).contains(&(ItemOutcome::Duplicated, None)));
    // Over remote write a histogram's point is several samples.
    assert!(
        fates(Provider::Prometheus, 1).contains(&(ItemOutcome::Altered, Some("records".into())))
    );
}
