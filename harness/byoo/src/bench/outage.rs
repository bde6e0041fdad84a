//! Turns a case into one that measures how long an outage its subject rides out.

use std::num::NonZeroU32;
use std::time::Duration;

use byoo_contract::Period;
use byoo_input::{Located, Span};
use byoo_mocks::vendors::{Effect, Fault};
use byoo_scenario::check::{Bound, Delivered};
use byoo_scenario::step::{Outage, Step};
use byoo_scenario::{Case, Check, Sending};

/// Limit: the outage of `--outage max`. Past it: the search ends, with nothing refused or lost.
const LONGEST_SEARCH: Duration = Duration::from_hours(1);
/// The workload has items for this long past the outage, since it starts before it.
const SPARE: Duration = Duration::from_mins(8);
/// The ledger numbers a signal's items in 32 bits.
const MOST_ITEMS: f64 = 4e9;

/// How long the vendors are down.
#[derive(Debug, Clone, Copy)]
pub enum OutageLength {
    /// Until the subject reaches its limit.
    Max,
    /// For this long.
    Fixed(Duration),
}

/// An outage, and the load during it.
#[derive(Debug, Clone, Copy)]
pub struct OutageTest {
    length: OutageLength,
    rate: NonZeroU32,
}

/// An outage that has more items than can be followed.
#[derive(Debug, thiserror::Error)]
#[error("an outage that may last {0} allows a rate of at most {1}")]
pub struct TooManyItems(Period, u32);

impl OutageLength {
    fn longest(self) -> Duration {
        match self {
            Self::Max => LONGEST_SEARCH,
            Self::Fixed(length) => length,
        }
    }
}

impl OutageTest {
    /// At `rate` items a second of each signal.
    pub fn new(length: OutageLength, rate: NonZeroU32) -> Result<Self, TooManyItems> {
        let most = (MOST_ITEMS / (length.longest() + SPARE).as_secs_f64()) as u32;
        if rate.get() > most {
            return Err(TooManyItems(Period(length.longest()), most));
        }
        Ok(Self { length, rate })
    }

    /// `case` with its endpoints, settings and kinds of item, and this in place of all else.
    pub fn applied_to(self, case: &Case) -> Case {
        let mut case = case.clone();
        let (scenario, longest) = (&mut case.scenario, self.length.longest());
        let Sending { kinds, body_size, batch, encoding, gzip, .. } =
            std::mem::take(&mut scenario.workload.send);
        scenario.workload.send = Sending {
            lasts: Some(unplaced(Period(longest + SPARE))),
            rate: Some(self.rate),
            // A built-in case's batch is made for its own rate.
            batch: batch.filter(|_| !case.is_built_in),
            kinds,
            body_size,
            encoding,
            gzip,
            ..Sending::default()
        };
        let unavailable = Effect::Status { status: 503, retry_after: None };
        scenario.steps = vec![unplaced(Step::Outage(Outage {
            fault: Fault { lasts: Some(longest), ..Fault::new(unavailable) },
            ends_at_limit: matches!(self.length, OutageLength::Max),
        }))];
        // These three are what is being measured. Anything else that goes wrong is a failure.
        let [lost, refused, indeterminate] = [Bound::AtMost(u64::MAX); 3];
        let delivered = Delivered { lost, refused, indeterminate, ..Delivered::default() };
        scenario.expect = vec![unplaced(Check::Delivered(delivered))];
        scenario.name = format!("an outage at {} items a second", self.rate);
        (scenario.cluster, scenario.timeout) = (None, None);
        (scenario.workload.exposes, scenario.workload.command) = (None, None);
        case
    }
}

fn unplaced<T>(value: T) -> Located<T> {
    Located { value, span: Span::default() }
}
